// Reaches kernels and their programs' variables through extensions. The first argument says how,
// and the result is printed. The extensions' types differ between headers, so none is used.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXTENSION(result, name, ...)                                                               \
  ((result(*)(__VA_ARGS__))clGetExtensionFunctionAddressForPlatform(platform, name))

static const char *gather_source =
    "kernel void gather(global int *out, global const int *at, int value) {\n"
    "  out[at[get_global_id(0)]] = value;\n"
    "}\n";

static const char *variables_source =
    "global int total = 1;\n"
    "int ticket(void);\n"
    "kernel void add(int value) { total += value * ticket(); }\n"
    "kernel void get(global int *out) { *out = total; }\n"
    "#pragma pack(push, 1)\n"
    "int ticket(void) { static global int last = 0; return as_int(++last); }\n"
    "#pragma pack(pop)\n";

static const size_t one = 1;
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void ok(cl_int status) {
  if (status != CL_SUCCESS) {
    printf("error %d\n", status);
    exit(3);
  }
}

static cl_program build(const char *source) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  ok(clBuildProgram(program, 1, &device, "-cl-std=CL3.0", NULL, NULL));
  return program;
}

static void launch(cl_kernel kernel, size_t items) {
  ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
  ok(clFinish(queue));
}

static int element(cl_mem buffer, size_t index) {
  int value = -1;
  ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0,
                         NULL, NULL));
  return value;
}

static void *record(cl_kernel kernel, const cl_ulong *buffer_properties,
                    const cl_ulong *command_properties, void **command) {
  cl_int status = CL_SUCCESS;
  void *commands = EXTENSION(void *, "clCreateCommandBufferKHR", cl_uint, void *, const void *,
                             cl_int *)(1, &queue, buffer_properties, &status);
  ok(status);
  ok(EXTENSION(cl_int, "clCommandNDRangeKernelKHR", void *, void *, const void *, cl_kernel,
               cl_uint, void *, const size_t *, const size_t *, cl_uint, void *, void *, void *)(
      commands, NULL, command_properties, kernel, 1, NULL, &one, &one, 0, NULL, NULL, command));
  ok(EXTENSION(cl_int, "clFinalizeCommandBufferKHR", void *)(commands));
  return commands;
}

static void replay(void *commands) {
  ok(EXTENSION(cl_int, "clEnqueueCommandBufferKHR", cl_uint, void *, void *, cl_uint, void *,
               void *)(0, NULL, commands, 0, NULL, NULL));
  ok(clFinish(queue));
}

// The launch is large enough to move to other forms of the kernel, and its last index strays.
static void unified_memory(void) {
  enum { COUNT = 1 << 16 };
  cl_kernel kernel = clCreateKernel(build(gather_source), "gather", NULL);
  int *arrays[2];
  for (cl_uint index = 0; index < 2; index++) {
    arrays[index] = EXTENSION(void *, "clSharedMemAllocINTEL", cl_context, cl_device_id, void *,
                              size_t, cl_uint, void *)(context, device, NULL, 4 * COUNT, 0, NULL);
    ok(EXTENSION(cl_int, "clSetKernelArgMemPointerINTEL", cl_kernel, cl_uint,
                 void *)(kernel, index, arrays[index]));
  }
  for (int i = 0; i < COUNT; i++)
    arrays[1][i] = i + 1;
  ok(clSetKernelArg(kernel, 2, sizeof(int), &(int){7}));
  launch(kernel, COUNT);
  printf("%d\n", arrays[0][COUNT - 1]);
}

// The address is that of the second element, so the last index strays.
static void device_address(void) {
  int at[4] = {0, 1, 2, 3};
  cl_kernel kernel = clCreateKernel(build(gather_source), "gather", NULL);
  cl_mem indices = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof at, at, NULL);
  cl_mem out = clCreateBufferWithProperties(context, (cl_mem_properties[]){0x5000, CL_TRUE, 0},
                                            CL_MEM_COPY_HOST_PTR, sizeof at, at, NULL);
  cl_ulong address = 0;
  ok(clGetMemObjectInfo(out, 0x5001, sizeof address, &address, NULL));
  ok(EXTENSION(cl_int, "clSetKernelArgDevicePointerEXT", cl_kernel, cl_uint,
               cl_ulong)(kernel, 0, address + sizeof(int)));
  ok(clSetKernelArg(kernel, 1, sizeof indices, &indices));
  ok(clSetKernelArg(kernel, 2, sizeof(int), &(int){7}));
  launch(kernel, 4);
  printf("%d %d\n", element(out, 0), element(out, 3));
}

// Launches in a command buffer take turns with direct ones.
static void recorded_variables(void) {
  cl_program program = build(variables_source);
  cl_kernel add = clCreateKernel(program, "add", NULL), get = clCreateKernel(program, "get", NULL);
  cl_mem out = clCreateBuffer(context, 0, sizeof(int), NULL, NULL);
  ok(clSetKernelArg(add, 0, sizeof(int), &(int){10}));
  ok(clSetKernelArg(get, 0, sizeof out, &out));
  launch(add, 1);
  void *commands = record(add, NULL, NULL, NULL);
  replay(commands);
  replay(commands);
  launch(get, 1);
  printf("%d\n", element(out, 0));
}

// The last launch writes to plain host memory, so it cannot be checked.
static void variables_from_host(void) {
  cl_program program = build(variables_source);
  cl_kernel add = clCreateKernel(program, "add", NULL), get = clCreateKernel(program, "get", NULL);
  void *total = NULL;
  ok(EXTENSION(cl_int, "clGetDeviceGlobalVariablePointerINTEL", cl_device_id, cl_program,
               const char *, size_t *, void **)(device, program, "total", NULL, &total));
  ok(EXTENSION(cl_int, "clEnqueueMemcpyINTEL", cl_command_queue, cl_bool, void *, void *, size_t,
               cl_uint, void *, void *)(queue, CL_TRUE, total, &(int){500}, 4, 0, NULL, NULL));
  ok(clSetKernelArg(add, 0, sizeof(int), &(int){10}));
  launch(add, 1);
  int result = -1;
  ok(clSetKernelArgSVMPointer(get, 0, &result));
  launch(get, 1);
  printf("%d\n", result);
}

// A recorded launch is given another buffer, which a direct launch then reads as its indices.
static void updated_launch(void) {
  cl_kernel kernel = clCreateKernel(build(gather_source), "gather", NULL);
  cl_mem zero = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, &(int){0}, NULL);
  cl_mem out = clCreateBuffer(context, 0, 8, NULL, NULL);
  cl_mem other = clCreateBuffer(context, 0, 4, NULL, NULL);
  ok(clSetKernelArg(kernel, 0, sizeof out, &out));
  ok(clSetKernelArg(kernel, 1, sizeof zero, &zero));
  ok(clSetKernelArg(kernel, 2, sizeof(int), &(int){1}));
  enum { FLAGS = 0x1293, MUTABLE = 2, UPDATABLE_FIELDS = 0x12b1, ARGUMENTS = 8 };
  void *command = NULL;
  void *commands = record(kernel, (cl_ulong[]){FLAGS, MUTABLE, 0},
                          (cl_ulong[]){UPDATABLE_FIELDS, ARGUMENTS, 0}, &command);
  struct {
    cl_uint index;
    size_t size;
    void *value;
  } argument = {0, sizeof other, &other};
  struct {
    void *command;
    cl_uint counts[4];
    void *lists[6];
  } update = {command, {1}, {&argument}};
  ok(EXTENSION(cl_int, "clUpdateMutableCommandsKHR", void *, cl_uint, cl_uint *,
               void **)(commands, 1, &(cl_uint){0}, &(void *){&update}));
  replay(commands);
  ok(clSetKernelArg(kernel, 1, sizeof other, &other));
  launch(kernel, 1);
  printf("%d\n", element(out, 1));
}

// The blocking copy is the application's only wait for a launch whose loop is cut.
static void copy_after_cut(void) {
  const char *source = "kernel void endless(global int *out) { for (;;) ++*out; }";
  cl_kernel kernel = clCreateKernel(build(source), "endless", NULL);
  int value = 0;
  int *out = EXTENSION(void *, "clSharedMemAllocINTEL", cl_context, cl_device_id, void *, size_t,
                       cl_uint, void *)(context, device, NULL, sizeof value, 0, NULL);
  *out = 0;
  ok(EXTENSION(cl_int, "clSetKernelArgMemPointerINTEL", cl_kernel, cl_uint, void *)(kernel, 0,
                                                                                    out));
  ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
  printf("%d\n", EXTENSION(cl_int, "clEnqueueMemcpyINTEL", cl_command_queue, cl_bool, void *,
                           void *, size_t, cl_uint, void *,
                           void *)(queue, CL_TRUE, &value, out, sizeof value, 0, NULL, NULL));
}

int main(int count, char **words) {
  ok(clGetPlatformIDs(1, &platform, NULL));
  ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
#define RUN_IF_NAMED(function)                                                                     \
  if (count > 1 && strcmp(words[1], #function) == 0)                                               \
  function()
  RUN_IF_NAMED(unified_memory);
  RUN_IF_NAMED(device_address);
  RUN_IF_NAMED(recorded_variables);
  RUN_IF_NAMED(variables_from_host);
  RUN_IF_NAMED(updated_launch);
  RUN_IF_NAMED(copy_after_cut);
  return 0;
}

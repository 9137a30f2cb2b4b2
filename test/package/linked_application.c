// linked_application FILE OPTIONS ITEMS...
// Launches the file's kernel `k` on four numbers, and prints them and what kcheck.h tells.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <kcheck.h>
#include <stdio.h>
#include <stdlib.h>

static void count_call(const kcheck_finding *finding, void *calls) {
  *(int *)calls += finding->is_error;
}

int main(int argc, char **argv) {
  int calls = 0;
  kcheck_set_callback(count_call, &calls);

  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

  char *source = NULL;
  size_t room = 0;
  if (getdelim(&source, &room, '\0', fopen(argv[1], "r")) < 0)
    return 3;
  cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, argv[2], NULL, NULL) != CL_SUCCESS) {
    char log[4096] = "";
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
    return 4;
  }

  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  cl_int values[4] = {0};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
  for (int word = 3; word < argc; ++word) {
    const size_t items = strtoul(argv[word], NULL, 10);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    for (const kcheck_finding *found; (found = kcheck_next_finding()) != NULL;)
      printf("%s in %s at %s:%u\n", found->kind, found->kernel, found->file, found->line);
  }
  printf("%d %d %d %d, %d calls, %d unchecked\n", values[0], values[1], values[2], values[3], calls,
         (int)kcheck_unchecked_launches());
  return 0;
}

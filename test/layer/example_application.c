// Does what its arguments say, in order:
//   build FILE    builds the source in FILE       load FILE   builds the binary in FILE
//   save FILE     writes the program's binary     show        prints the buffer's four numbers
//   KERNEL=N      launches N work-items of a kernel, whose one argument is the buffer
//   many N        repeats the last launch N times memory      prints the resident pages
//   kill          ends itself with SIGKILL
#include <CL/cl.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;
static cl_mem buffer;
static size_t items;
static unsigned char file_bytes[1 << 22];

static void require(int succeeded, const char *what) {
  if (!succeeded) {
    fprintf(stderr, "cannot %s\n", what);
    exit(3);
  }
}

static void start(void) {
  cl_platform_id platforms[8];
  cl_uint count = 0;
  clGetPlatformIDs(8, platforms, &count);
  for (cl_uint index = 0; index < count && !device; ++index)
    clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
  require(device != NULL, "find a device");
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  int zeros[4] = {0};
  buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
}

static void build(const char *path, int is_binary) {
  FILE *file = fopen(path, "rb");
  require(file != NULL, "read");
  const size_t size = fread(file_bytes, 1, sizeof file_bytes, file);
  fclose(file);
  const unsigned char *binary = file_bytes;
  const char *source = (const char *)file_bytes;
  program = is_binary ? clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL)
                      : clCreateProgramWithSource(context, 1, &source, &size, NULL);
  require(clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS, "build");
}

static void save(const char *path) {
  size_t size = 0;
  unsigned char *binary = file_bytes;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  require(size <= sizeof file_bytes, "hold the binary");
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL);
  FILE *file = fopen(path, "wb");
  require(file && fwrite(binary, 1, size, file) == size && fclose(file) == 0, "save");
}

static void launch(void) {
  const size_t group = 1;
  const cl_int status =
      clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
  require(status == CL_SUCCESS, "launch");
}

static void choose_kernel(char *word) {
  char *count = strchr(word, '=');
  require(count != NULL, "understand an argument");
  *count = '\0';
  items = strtoul(count + 1, NULL, 10);
  kernel = clCreateKernel(program, word, NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&buffer);
}

static void repeat(unsigned long times) {
  while (times-- > 0) {
    launch();
    if (times % 100 == 0)
      clFinish(queue);
  }
}

static void show(void) {
  int values[4] = {0};
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
  printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
}

static void show_memory(void) {
  char line[128];
  FILE *file = fopen("/proc/self/statm", "r");
  require(file && fgets(line, sizeof line, file), "measure memory");
  fclose(file);
  printf("%lu\n", strtoul(line + strcspn(line, " "), NULL, 10));
}

int main(int count, char **words) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  start();
  for (int at = 1; at < count; ++at) {
    char *word = words[at];
    if (strcmp(word, "build") == 0 || strcmp(word, "load") == 0) {
      build(words[++at], strcmp(word, "load") == 0);
    } else if (strcmp(word, "save") == 0) {
      save(words[++at]);
    } else if (strcmp(word, "many") == 0) {
      repeat(strtoul(words[++at], NULL, 10));
    } else if (strcmp(word, "show") == 0) {
      show();
    } else if (strcmp(word, "memory") == 0) {
      show_memory();
    } else if (strcmp(word, "kill") == 0) {
      raise(SIGKILL);
    } else {
      choose_kernel(word);
      launch();
    }
  }
  return 0;
}

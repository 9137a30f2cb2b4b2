// An ordinary OpenCL application, which knows nothing of kcheck.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { count = 8 };

static void require(cl_int status, const char *step) {
  if (status == CL_SUCCESS)
    return;
  fprintf(stderr, "cannot %s: OpenCL error %d\n", step, status);
  exit(2);
}

static cl_program build(cl_context context, cl_device_id device, const char *path) {
  char *source = NULL;
  size_t room = 0;
  FILE *file = fopen(path, "r");
  if (file == NULL || getdelim(&source, &room, '\0', file) < 0) {
    perror(path);
    exit(2);
  }
  fclose(file);
  cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, NULL);
  free(source);
  const cl_int status = clBuildProgram(program, 1, &device, "", NULL, NULL);
  char log[4096] = "";
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
  if (status != CL_SUCCESS)
    fputs(log, stderr);
  require(status, "build the program");
  return program;
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  require(clGetPlatformIDs(1, &platform, NULL), "find a platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_kernel kernel = clCreateKernel(build(context, device, "smooth.cl"), "smooth", NULL);

  cl_int values[count] = {0, 10, 20, 30, 40, 50, 60, 70};
  cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof values, NULL, NULL);
  const cl_int length = count;
  const size_t items = count;
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &out);
  clSetKernelArg(kernel, 1, sizeof(cl_mem), &in);
  clSetKernelArg(kernel, 2, sizeof length, &length);
  require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL), "launch");
  require(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL),
          "read");
  for (int i = 0; i < count; ++i)
    printf("%d%c", values[i], i + 1 < count ? ' ' : '\n');
  return 0;
}

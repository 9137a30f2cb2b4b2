// The kinds of memory that applications give to kernels.
#include "test/layer/application.h"

#include <numeric>

namespace kcheck {
namespace {

using ArgumentTest = Application;

constexpr const char *copy_source = "kernel void copy(global int *to, global const int *from) {\n"
                                    "  if (from) to[get_global_id(0)] = from[get_global_id(0)];\n"
                                    "}\n";

TEST_F(ArgumentTest, ASubBufferEndsWhereItEnds) {
  cl_mem whole = buffer_of(std::vector(96, 0));
  run(fill_kernel(part_of(whole, 32, 32), 1), 33);
  const std::vector<int> values = read(whole);
  EXPECT_EQ(std::reduce(values.begin(), values.end()), 32);
  EXPECT_THAT(kinds(), ElementsAre("out-of-bounds"));
}

TEST_F(ArgumentTest, SubBuffersRaceOnlyWhereTheyOverlap) {
  cl_kernel copy = kernel_of(build(copy_source), "copy");
  cl_mem whole = buffer_of(std::vector(128, 0));
  set_arguments(copy, part_of(whole, 64, 64), part_of(whole, 0, 64));
  run(copy, 64);
  EXPECT_THAT(kinds(), IsEmpty());
  set_arguments(copy, part_of(whole, 32, 64), whole);
  run(copy, 64);
  EXPECT_THAT(kinds(), ElementsAre("data-race"));
}

TEST_F(ArgumentTest, ABufferMayBeNullInEitherSpelling) {
  cl_kernel copy = kernel_of(build(copy_source), "copy");
  cl_mem to = buffer_of({5});
  set_arguments(copy, to, cl_mem{});
  run(copy, 2);
  ok(clSetKernelArg(copy, 1, sizeof(void *), nullptr));
  run(copy, 2);
  EXPECT_THAT(read(to), Each(5));
  EXPECT_THAT(kinds(), IsEmpty());
  expect_checked(2);
}

TEST_F(ArgumentTest, HostMemoryPastABufferIsSparedAndAMapReports) {
  alignas(128) std::array host{0, 0, -1};
  cl_mem out =
      kept(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 2 * sizeof(int), host.data(), Ok()),
           clReleaseMemObject);
  ok(clReleaseEvent(enqueue(queue, fill_kernel(out, 7), 3)));
  void *mapped = clEnqueueMapBuffer(queue, out, CL_TRUE, CL_MAP_READ, 0, 2 * sizeof(int), 0,
                                    nullptr, nullptr, Ok());
  EXPECT_THAT(kinds(), ElementsAre("out-of-bounds"));
  EXPECT_THAT(host, ElementsAre(7, 7, -1));
  ok(clEnqueueUnmapMemObject(queue, out, mapped, 0, nullptr, nullptr));
  ok(clFinish(queue));
}

TEST_F(ArgumentTest, ASharedPointerReachesBothEndsOfItsBlock) {
  auto *block = static_cast<int *>(clSVMAlloc(context, CL_MEM_READ_WRITE, 64 * sizeof(int), 0));
  if (block == nullptr)
    GTEST_SKIP() << "the device has no shared virtual memory";
  cl_kernel kernel =
      kernel_of(build("kernel void k(global int *p) { p[(int)get_global_id(0) - 32] = 9; }"), "k");
  ok(clSetKernelArgSVMPointer(kernel, 0, block + 32));
  run(kernel, 64);
  EXPECT_THAT(kinds(), IsEmpty());
  run(kernel, 65);
  EXPECT_THAT(kinds(), ElementsAre("out-of-bounds"));
  std::array<int, 64> values{};
  ok(clEnqueueSVMMemcpy(queue, CL_TRUE, values.data(), block, sizeof values, 0, nullptr, nullptr));
  EXPECT_THAT(values, Each(9));
  clSVMFree(context, block);
  expect_checked(2);
}

TEST_F(ArgumentTest, ImagesSamplersAndLocalMemoryReachTheKernel) {
  cl_kernel kernel = kernel_of(
      build(
          "kernel void k(global int *out, read_only image2d_t in, sampler_t how, local int *t) {\n"
          "  int i = get_global_id(0);\n"
          "  t[i] = read_imagei(in, how, (int2)(i, 0)).x;\n"
          "  out[i] = t[i];\n"
          "}\n"),
      "k");
  std::array pixels{3, 0, 0, 0, 4, 0, 0, 0};
  const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
  const cl_image_desc shape{
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 1};
  cl_mem out = buffer_of({0, 0, 1});
  set_arguments(
      kernel, out,
      kept(clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data(), Ok()),
           clReleaseMemObject),
      kept(clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, Ok()),
           clReleaseSampler));
  ok(clSetKernelArg(kernel, 3, 3 * sizeof(int), nullptr));
  run(kernel, 3);
  EXPECT_THAT(read(out), ElementsAre(3, 4, 4));
  EXPECT_THAT(kinds(), IsEmpty());
  ok(clSetKernelArg(kernel, 3, 2 * sizeof(int), nullptr));
  run(kernel, 3);
  EXPECT_THAT(kinds(), testing::Contains("out-of-bounds"));
}

TEST_F(ArgumentTest, ACloneStartsWithTheArgumentsAndGoesItsOwnWay) {
  cl_mem small = buffer_of({0});
  cl_mem large = buffer_of({0, 0});
  cl_kernel original = fill_kernel(small, 1);
  cl_kernel clone = kept(clCloneKernel(original, Ok()), clReleaseKernel);
  set_arguments(original, large, 2);
  run(original, 2);
  EXPECT_THAT(kinds(), IsEmpty());
  run(clone, 2);
  EXPECT_THAT(kinds(), ElementsAre("out-of-bounds"));
  EXPECT_THAT(read(small), Each(1));
  EXPECT_THAT(read(large), Each(2));
}

TEST_F(ArgumentTest, ABadLaunchGetsTheDriversErrorAndIsNotCounted) {
  cl_kernel kernel = kernel_of(build(fill_source), "fill");
  const auto launch = [&](cl_uint dimensions, std::size_t items, std::size_t group) {
    return clEnqueueNDRangeKernel(queue, kernel, dimensions, nullptr, &items, &group, 0, nullptr,
                                  nullptr);
  };
  EXPECT_EQ(launch(1, 1, 1), CL_INVALID_KERNEL_ARGS);
  set_arguments(kernel, buffer_of({0}), 1);
  EXPECT_EQ(launch(0, 1, 1), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(launch(1, 3, 2), CL_INVALID_WORK_GROUP_SIZE);
  run(kernel, 2);
  expect_checked(1);
  EXPECT_THAT(kinds(), ElementsAre("out-of-bounds"));
}

} // namespace
} // namespace kcheck

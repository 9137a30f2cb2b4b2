// Makes a test an OpenCL application under the layer, and lets it read its own report.
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "runtime/common/report/report.h"

#include <CL/cl.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <functional>

namespace kcheck {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Every work-item writes its own element, so a launch overflows if it is larger than `out`.
inline constexpr const char *fill_source =
    "kernel void fill(global int *out, int value) { out[get_global_id(0)] = value; }\n";

// Throws unless the call succeeded.
void ok(cl_int status);

// For the last argument of a call that creates something.
struct Ok {
  Ok() = default;
  Ok(const Ok &) = delete;
  ~Ok() { EXPECT_EQ(status, CL_SUCCESS); }
  operator cl_int *() { return &status; }
  cl_int status = CL_SUCCESS;
};

class Application : public testing::Test {
protected:
  void SetUp() override;
  void TearDown() override;

  // What these return is released at the end of the test.
  cl_command_queue new_queue(cl_command_queue_properties properties, cl_device_id on = nullptr);
  cl_program create(const std::string &source);
  cl_program build(const std::string &source, const std::string &options = "");
  cl_kernel kernel_of(cl_program program, const char *name);
  cl_mem buffer_of(std::vector<int> values);
  cl_mem part_of(cl_mem buffer, std::size_t first, std::size_t count);
  cl_kernel fill_kernel(cl_mem out, int value);

  template <typename Handle>
  Handle kept(Handle handle, cl_int (*release)(Handle)) {
    releases_.emplace_back([=] { return release(handle); });
    return handle;
  }

  template <typename... Values>
  static void set_arguments(cl_kernel kernel, Values... values) {
    cl_uint index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a value may be a handle.
    (ok(clSetKernelArg(kernel, index++, sizeof values, static_cast<const void *>(&values))), ...);
  }

  static cl_event enqueue(cl_command_queue on, cl_kernel kernel, std::size_t items,
                          const std::vector<cl_event> &after = {});
  void run(cl_kernel kernel, std::size_t items);
  std::vector<int> read(cl_mem buffer);

  // All that the layer has recorded during this test.
  const Report &report();
  std::vector<std::string> kinds();
  void expect_checked(std::uint64_t launches);

  std::vector<cl_device_id> devices;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  std::filesystem::path folder; // Empty, and the test's own.

private:
  std::vector<std::function<cl_int()>> releases_;
  Report report_;
};

} // namespace kcheck

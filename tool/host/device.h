#pragma once

#include "tool/failure.h"
#include "tool/host/opencl.h"

#include <vector>

namespace kcheck {

struct Device {
  cl_device_id id = nullptr;
  cl_platform_id platform_id = nullptr;
  std::string name;
  std::string platform;

  // Zero, or empty, where the driver has no answer.
  template <typename Answer>
  [[nodiscard]] Answer ask(cl_device_info question) const {
    return query<Answer>(clGetDeviceInfo, id, question);
  }
  [[nodiscard]] std::string ask_text(cl_device_info question) const;
  [[nodiscard]] bool is(cl_device_type type) const;

  // Why kcheck cannot work on it, if it cannot.
  [[nodiscard]] std::string why_unusable() const;
  [[nodiscard]] Owned<cl_context> create_context() const;
};

struct NoDevice : Failure {
  using Failure::Failure;
};

// Throws NoDevice where there is none.
std::vector<Device> find_devices();

// Of those whose own or platform's name holds `text`, in either case: a GPU, else PoCL's, else the
// first. Throws Failure.
const Device &choose_device(const std::vector<Device> &devices, const std::string &text);

// For `kcheck devices`.
std::string describe_devices(const std::vector<Device> &devices);

inline constexpr const char *loader_lacks_layers =
    "the OpenCL loader did not load kcheck's layer; it takes ocl-icd 2.3, or a Khronos loader of "
    "2021 or later";

} // namespace kcheck

#pragma once

#include "runtime/opencl/driver.h"

#include <span>

namespace kcheck {

// Holds the driver's build log.
struct BuildError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Owned<api::Program> create_program(cl_context context, std::string_view source);

// Builds the layer's own programs for one device. Throws BuildError or DriverError.
struct Compiler {
  struct Input {
    std::string_view source;
    std::string options;
  };

  cl_context context;
  cl_device_id device;

  [[nodiscard]] Owned<api::Program> build(const Input &input) const;
  [[nodiscard]] Owned<api::Program> link(std::span<const Input> inputs,
                                         const std::string &options) const;
};

} // namespace kcheck

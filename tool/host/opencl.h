// The little of the OpenCL API that the host uses, with ownership and readable errors.
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS // Every driver has them.
#include "runtime/opencl/query.h"

#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>

namespace kcheck {

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

// "CL_OUT_OF_RESOURCES"
std::string error_name(cl_int code);

// Throws Failure, as "the driver could not TASK: ERROR".
void require(cl_int code, std::string_view task);

// Calls a clCreate* function, whose last parameter takes the error.
template <typename Handle, typename Create, typename... Arguments>
Owned<Handle> create(std::string_view task, cl_int (*release)(Handle), Create function,
                     Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  Owned<Handle> object(function(arguments..., &code), release);
  require(code, task);
  return object;
}

} // namespace kcheck

#include "runtime/opencl/driver.h"

#include <fmt/format.h>

#include <cstring>

namespace kcheck {

DriverError::DriverError(cl_int code, const std::string &call)
    : std::runtime_error(fmt::format("{} failed with OpenCL error {}", call, code)), code(code) {}

bool DriverError::is_lack_of_memory() const {
  return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
         code == CL_OUT_OF_HOST_MEMORY || code == CL_INVALID_BUFFER_SIZE;
}

cl_int answer_query(const void *value, std::size_t size, std::size_t room, void *out,
                    std::size_t *size_out) {
  if (out != nullptr && room < size)
    return CL_INVALID_VALUE;
  if (out != nullptr)
    std::memcpy(out, value, size);
  if (size_out != nullptr)
    *size_out = size;
  return CL_SUCCESS;
}

} // namespace kcheck

#include "tool/host/opencl.h"

#include "tool/failure.h"

#include <fmt/format.h>

namespace kcheck {

std::string error_name(cl_int code) {
#define KCHECK_NAME(error)                                                                         \
  case error:                                                                                      \
    return #error
  switch (code) {
    KCHECK_NAME(CL_DEVICE_NOT_AVAILABLE);
    KCHECK_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    KCHECK_NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED);
    KCHECK_NAME(CL_INVALID_ARG_SIZE);
    KCHECK_NAME(CL_INVALID_ARG_VALUE);
    KCHECK_NAME(CL_INVALID_BUFFER_SIZE);
    KCHECK_NAME(CL_INVALID_COMMAND_QUEUE);
    KCHECK_NAME(CL_INVALID_GLOBAL_OFFSET);
    KCHECK_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    KCHECK_NAME(CL_INVALID_IMAGE_DESCRIPTOR);
    KCHECK_NAME(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    KCHECK_NAME(CL_INVALID_IMAGE_SIZE);
    KCHECK_NAME(CL_INVALID_KERNEL_ARGS);
    KCHECK_NAME(CL_INVALID_KERNEL_NAME);
    KCHECK_NAME(CL_INVALID_MEM_OBJECT);
    KCHECK_NAME(CL_INVALID_OPERATION);
    KCHECK_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    KCHECK_NAME(CL_INVALID_VALUE);
    KCHECK_NAME(CL_INVALID_WORK_GROUP_SIZE);
    KCHECK_NAME(CL_INVALID_WORK_ITEM_SIZE);
    KCHECK_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    KCHECK_NAME(CL_OUT_OF_HOST_MEMORY);
    KCHECK_NAME(CL_OUT_OF_RESOURCES);
  default:
    return fmt::format("OpenCL error {}", code);
  }
#undef KCHECK_NAME
}

void require(cl_int code, std::string_view task) {
  if (code != CL_SUCCESS)
    throw Failure(fmt::format("the driver could not {}: {}", task, error_name(code)));
}

} // namespace kcheck

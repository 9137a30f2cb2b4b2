#pragma once

#include "runtime/opencl/driver.h"

namespace kcheck {

// Null for a queue that is not valid.
inline cl_device_id device_of(cl_command_queue queue) {
  return query<cl_device_id>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
}

// The driver's own. Null for a null device, and where its platform lacks the function.
template <typename Function>
Function extension_function(cl_device_id device, const char *name) {
  if (device == nullptr)
    return nullptr;
  return reinterpret_cast<Function>(driver.clGetExtensionFunctionAddressForPlatform(
      query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM), name));
}

} // namespace kcheck

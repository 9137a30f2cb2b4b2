// OpenCL promises no memory that the host and a running kernel both see, but on most drivers a
// mapped buffer in host memory is such.
#pragma once

#include "runtime/common/model/device_quirks.h"
#include "runtime/core/timing/signal.h"
#include "runtime/opencl/driver.h"

namespace kcheck {

// Enqueues the mapping, and does not wait for it. Throws DriverError.
std::shared_ptr<Signal> map_signal(const QueueInfo &queue, const DeviceQuirks &quirks);

// Finds out by trying to stop a small kernel.
bool can_stop_kernels(cl_context context, cl_device_id device, const DeviceQuirks &quirks);

} // namespace kcheck

// A launch under a profile. The twin runs first, on copies of the memory, and gives the counts and
// the findings. Then the kernel runs as it was written, alone, and gives the time.
#pragma once

#include "runtime/opencl/launches/checked_launch.h"

namespace kcheck {

// Throws only if the kernel was not enqueued. `lock` holds the kernel's mutex.
cl_int launch_profiled(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin,
                       LaunchOrigin origin, std::unique_lock<std::recursive_mutex> &lock);

// As call.enqueue(), for a launch that has no counts because of `reason`.
cl_int launch_for_time_alone(const LaunchCall &call, const ApplicationKernel &kernel,
                             std::uint64_t number, std::string_view reason);

} // namespace kcheck

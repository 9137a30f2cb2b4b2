// Accounts for each launch where the user has asked for --stats, and else does nothing.
#pragma once

#include "runtime/opencl/launches/proven_launch.h"

namespace kcheck {

// `twin` is the plain one, and `launch` is null for the original. The caller holds the kernel's
// mutex.
void record_stats(const ApplicationKernel &kernel, const TwinKernel &twin, const ProvenForm &form,
                  const LaunchInFlight *launch);

// For a launch that could not be checked at all.
void record_stats(const ApplicationKernel &kernel);

} // namespace kcheck

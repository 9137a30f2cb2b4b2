// Leaves sources, prints and pictures of buffers for a page. Unless one is asked for, these do
// nothing. They never throw.
#pragma once

#include "runtime/opencl/launches/checked_launch.h"

namespace kcheck {

// Just after the kernel was enqueued, with its mutex held. `checked` is null if the application's
// own kernel runs.
void capture_launch(const LaunchCall &call, const ApplicationKernel &kernel, const TwinKernel &twin,
                    std::uint64_t number, const std::shared_ptr<LaunchInFlight> &checked);

// On any thread.
void capture_results(const LaunchInFlight &launch, const LaunchResults &results);

} // namespace kcheck

// Records one work-group for `kcheck debug`.
//
// Which group is wanted may be known only once a launch has ended. So its memory is copied first,
// and if the group that was traced is the wrong one, the launch runs again on the copies.
#pragma once

#include "runtime/opencl/launches/checked_launch.h"

namespace kcheck {

// Whether this launch could give a better recording than the process has.
bool wants_recording(const LaunchRange &range);

// As launch_twin, but it waits for the launch wherever that is safe.
void launch_recorded(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin,
                     LaunchOrigin origin);

} // namespace kcheck

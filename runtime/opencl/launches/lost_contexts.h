// A launch that kcheck ends early leaves its buffers incomplete, and with them all that later
// commands compute from them. So its context is lost, as it is when a GPU's watchdog ends a launch:
// from then on its commands are seen to fail.
#pragma once

#include "runtime/opencl/driver.h"

namespace kcheck {

// What a call returns, and an event shows, once the context is lost.
inline constexpr cl_int context_lost = CL_OUT_OF_RESOURCES;

void lose_context(cl_context context);

// These make no OpenCL call unless some context has been lost.
bool is_lost(cl_context context);
bool is_lost(cl_command_queue queue);
// False for a user event, whose status is the application's own.
bool is_lost(cl_event event);

} // namespace kcheck

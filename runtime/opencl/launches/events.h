#pragma once

#include "runtime/opencl/driver.h"

namespace kcheck {

bool is_in_order(cl_command_queue queue);

// While there is none, every command that has been enqueued ends without the application's help,
// and so can be waited for.
bool any_open_user_event();

// Whether this thread is running one of the application's event callbacks, and so must not wait.
bool is_inside_callback();

// Reports the launches that have ended, for a call that tells the application of some progress.
void catch_up();

} // namespace kcheck

#pragma once

namespace kcheck {

// Whether the user asked for traps, and a debugger is there to take them.
bool traps_into_debugger();

// Stops in the debugger if there is an error that it has not stopped for.
void trap_on_new_error();

} // namespace kcheck

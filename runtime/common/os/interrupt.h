// Holds Ctrl-C back until a launch has been stopped and reported. kcheck's handler replaces
// the application's only while it listens, and a second Ctrl-C goes straight through.
#pragma once

#include "runtime/common/os/thread.h"

namespace kcheck {

// A signal that is sent to a process and to its group arrives twice, within this time.
inline constexpr double seconds_to_repeat_signal = 0.2;

// No two threads may call these three at once.

// Posts `wake` at a Ctrl-C. Call it again now and then: the application may replace the handler.
void listen_for_interrupt(os::Semaphore &wake);
void stop_listening_for_interrupt();
// Stops listening, and lets the signal do what it would have done. The caller has it blocked.
void pass_on_interrupt();

bool is_interrupt_held();
// Keeps the application from going on, after the launch, as if there had been no Ctrl-C.
void await_held_interrupt();

} // namespace kcheck

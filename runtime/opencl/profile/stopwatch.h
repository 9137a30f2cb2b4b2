// Takes the device's time of launches without checks from their events.
#pragma once

#include "runtime/opencl/profile/accounts.h"

namespace kcheck {

// As call.enqueue(). The time goes to `account` once the launch has ended.
cl_int enqueue_timed(LaunchCall call, const KernelAccount &account, const std::string &name,
                     std::uint64_t number);

std::size_t launches_being_timed();
// Takes the times of those that have ended.
void collect_times();
// The same for all. Only where no user event is open, and outside callbacks.
void await_times();

} // namespace kcheck

// What the application is doing that makes it unsafe for kcheck to wait for the device.
#pragma once

#include "runtime/core/backend.h"
#include "runtime/core/locked.h"

#include <set>

namespace kcheck {

struct HostState {
  // While there is none, every command that has been enqueued ends without the application's help.
  [[nodiscard]] bool any_open_user_event() const { return !open_user_events.lock()->empty(); }
  [[nodiscard]] bool may_wait() const { return !is_inside_callback && !any_open_user_event(); }

  Locked<std::set<api::Event>> open_user_events;
  // This thread is running one of the application's callbacks, and so must neither wait nor build.
  static inline thread_local bool is_inside_callback = false;
};

} // namespace kcheck

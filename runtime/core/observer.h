#pragma once

#include "runtime/core/launch.h"

namespace kcheck {

class Session;

// Follows the application's launches for some purpose other than finding faults. Thread-safe.
class LaunchObserver {
public:
  // Runs just after the kernel has been enqueued, and is dropped unrun if it could not be.
  using After = std::function<void(Enqueued &)>;

  explicit LaunchObserver(Session &session) : session_(session) {}
  LaunchObserver(const LaunchObserver &) = delete;
  LaunchObserver &operator=(const LaunchObserver &) = delete;
  virtual ~LaunchObserver() = default;

  // The program may have failed to build.
  virtual void on_program(const std::shared_ptr<InstrumentedProgram> & /*program*/) {}
  // Whether the launch must run instrumented even if a proof leaves nothing to check.
  virtual bool needs_trace(const Launch & /*launch*/) { return false; }
  // Comes once the form is chosen. Observers nest: the first one's After is the last to run.
  virtual After before(Launch & /*launch*/) { return nullptr; }
  // For a launch that left findings or prints. It comes on any thread, and must not call the
  // driver.
  virtual void on_results(const CheckedLaunch & /*launch*/, const LaunchResults & /*results*/) {}
  // Comes on one of the application's threads, when all that has ended has been reported.
  virtual void on_caught_up() {}

protected:
  Session &session_;
};

} // namespace kcheck

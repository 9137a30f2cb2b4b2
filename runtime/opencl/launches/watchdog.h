// A thread that times launches from their start on the device, and stops those that run for too
// long or that Ctrl-C interrupts. Launches neither wake it nor wait for it while it is at work.
#pragma once

#include "runtime/decode/decode.h"
#include "runtime/opencl/launches/signal.h"

#include <memory>

namespace kcheck {

struct LaunchInFlight;
class Watchdog;

// A launch's place in the watchdog's list.
class LaunchTimer {
public:
  LaunchTimer() = default;
  LaunchTimer(const LaunchTimer &) = delete;
  LaunchTimer &operator=(const LaunchTimer &) = delete;
  ~LaunchTimer() { finish(); }

  // Ahead of the enqueueing, in which some drivers run the kernel.
  void start(const std::shared_ptr<LaunchInFlight> &launch, std::shared_ptr<Signal> signal);
  // Once the launch has been reported.
  void finish();

  [[nodiscard]] cl_mem signal_buffer() const { return signal_ ? signal_->buffer() : nullptr; }
  [[nodiscard]] kc_u32 ticket() const { return ticket_; }
  [[nodiscard]] Interruption interruption() const;

private:
  Watchdog *watchdog_ = nullptr;
  std::shared_ptr<Signal> signal_;
  kc_u32 ticket_ = 1;
};

// Whether a launch that is not yet reported has been seen to start.
bool any_launch_has_started();

} // namespace kcheck

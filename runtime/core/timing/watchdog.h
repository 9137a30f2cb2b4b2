// A thread that times launches from their start on the device, and stops those that run for too
// long or that Ctrl-C interrupts. Launches neither wake it nor wait for it while it is at work.
#pragma once

#include "runtime/common/os/thread.h"
#include "runtime/core/timing/signal.h"
#include "runtime/core/timing/timing.h"

#include <map>
#include <mutex>
#include <thread>

namespace kcheck {

class Watchdog {
public:
  // A launch's place in the watchdog's list.
  class Timer {
  public:
    Timer() = default;
    Timer(const Timer &) = delete;
    Timer &operator=(const Timer &) = delete;
    ~Timer() { finish(); }

    // Call it ahead of the enqueueing, in which some drivers run the kernel.
    void start(Watchdog &watchdog, std::shared_ptr<Signal> signal, Timing timing);
    void finish();

    [[nodiscard]] api::Memory signal_buffer() const {
      return signal_ ? signal_->buffer.get() : nullptr;
    }
    [[nodiscard]] kc_u32 ticket() const { return ticket_; }
    [[nodiscard]] Interruption interruption() const;

  private:
    Watchdog *watchdog_ = nullptr;
    std::shared_ptr<Signal> signal_;
    kc_u32 ticket_ = 1;
  };

  // Whether a launch that is not yet reported has been seen to start.
  bool any_has_started();
  // Ends the thread. Drivers take themselves apart at exit, so it must have ended by then.
  void halt();
  // For the child of a fork(), which has neither the thread nor the launches, and in which the
  // mutex may be stuck. From then on the object does nothing.
  void orphan();

private:
  struct Case {
    const Signal *signal;
    kc_u32 ticket;
    Concern concern;
    Timing timing;
  };
  struct Survey {
    std::vector<Case> cases;
    bool any_is_slow = false;
    bool holds_interrupt = false;
  };

  void run();
  bool falls_asleep();
  double await_tick();
  void tick(double seconds);
  Survey advance(double seconds, bool is_interrupted);

  std::mutex mutex_;
  os::Semaphore wake_;
  std::map<const Signal *, std::map<kc_u32, Timing>> timings_;
  std::thread thread_;
  bool has_news_ = false;
  bool is_asleep_ = false;
  bool is_orphaned_ = false;
  std::atomic<bool> is_halted_ = false;
  bool knows_of_interrupt_ = false;
};

} // namespace kcheck

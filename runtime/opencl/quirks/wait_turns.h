// Where waits can deadlock (see DeviceQuirks), one thread at a time waits in the driver, and the
// others poll.
#pragma once

#include "runtime/opencl/driver.h"

#include <atomic>

namespace kcheck {

class WaitTurns {
public:
  // It is true if this thread may wait in the driver for as long as it lives.
  class Turn {
  public:
    explicit Turn(WaitTurns &turns);
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;
    ~Turn();

    explicit operator bool() const { return !is_needed_ || is_taken_; }

  private:
    WaitTurns &turns_;
    bool is_needed_;
    bool is_taken_;
  };

  // Until this is called, every thread waits in the driver.
  void begin() { has_begun_ = true; }

  // These stand for clWaitForEvents and clFinish.
  cl_int wait(cl_uint count, const cl_event *events);
  cl_int finish(cl_command_queue queue);

private:
  cl_int wait_for_one(cl_event event);

  std::atomic<bool> has_begun_ = false;
  std::atomic<bool> someone_waits_ = false;
};

} // namespace kcheck

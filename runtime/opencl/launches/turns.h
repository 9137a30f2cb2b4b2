// In Intel's CPU runtime a thread that waits helps to run the queue. When there is no room for
// another helper, its wait becomes a task, which may be picked up inside the very task that it
// waits for. With out-of-order queues that deadlocks, and kcheck's own commands and waits make it
// likely. So once such a queue is in use, one thread at a time waits in the driver, and the others
// poll.
#pragma once

#include "runtime/opencl/driver.h"

namespace kcheck {

void note_out_of_order_queue_on(cl_device_id device);

// True if this thread may wait in the driver for as long as the object lives.
class TurnToWait {
public:
  TurnToWait();
  TurnToWait(const TurnToWait &) = delete;
  TurnToWait &operator=(const TurnToWait &) = delete;
  ~TurnToWait();

  explicit operator bool() const { return !is_needed_ || is_taken_; }

private:
  bool is_needed_;
  bool is_taken_;
};

// As clWaitForEvents and clFinish.
cl_int wait_in_turn(cl_uint count, const cl_event *events);
cl_int finish_in_turn(cl_command_queue queue);

} // namespace kcheck

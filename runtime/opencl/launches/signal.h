// Memory that the host and a running kernel both see. OpenCL does not promise that there is any,
// but a mapped buffer in host memory is, on most drivers.
#pragma once

#include "runtime/device/records.h"
#include "runtime/opencl/driver.h"

#include <atomic>

namespace kcheck {

class Signal {
public:
  // Enqueues the mapping, and does not wait for it. Throws DriverError.
  Signal(cl_context context, cl_device_id device, cl_command_queue queue);
  Signal(const Signal &) = delete;
  Signal &operator=(const Signal &) = delete;
  ~Signal();

  [[nodiscard]] cl_mem buffer() const { return buffer_.get(); }
  [[nodiscard]] OwnedEvent mapped() const;
  [[nodiscard]] bool is_on_cpu() const { return is_on_cpu_; }
  kc_u32 next_ticket() { return ++last_ticket_ != 0 ? last_ticket_ : ++last_ticket_; }

  // These only touch memory, and suit any thread.
  [[nodiscard]] kc_u32 started() const { return std::atomic_ref(words_->started); }
  void set_timed() const { std::atomic_ref(words_->is_timed) = 1; }
  void set_overdue(kc_u32 ticket) const { std::atomic_ref(words_->overdue) = ticket; }
  void stop(kc_u32 ticket) const { std::atomic_ref(words_->stop) = ticket; }

private:
  cl_context context_;
  cl_device_id device_;
  bool is_on_cpu_ = false;
  OwnedBuffer buffer_;
  OwnedEvent mapped_;
  kc_signal *words_ = nullptr;
  kc_u32 last_ticket_ = 0;
};

// Tries it with a small kernel.
bool can_stop_kernels(cl_context context, cl_device_id device);

} // namespace kcheck

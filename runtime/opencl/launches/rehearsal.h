// A launch of the twin on copies of its memory, which the application never sees.
#pragma once

#include "runtime/opencl/launches/checked_launch.h"

namespace kcheck {

// The caller holds the kernel's mutex from making this until run() has returned.
class Rehearsal {
public:
  // Enqueues the copies. Throws std::runtime_error with the reason where there can be none.
  Rehearsal(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin);

  // The application's call, changed to wait for the copies. Valid for as long as this object.
  [[nodiscard]] LaunchCall real_call() const;

  // Once only. The launch is not counted, and its results go nowhere but to `origin.on_results`.
  // Throws as launch_twin does.
  std::shared_ptr<LaunchInFlight> run(LaunchOrigin origin);
  // In its place: counted and reported as the launch itself, and with the real buffers' marks. For
  // a caller that goes on to make the same writes unseen.
  std::shared_ptr<LaunchInFlight> run_for_report(const LaunchOrigin &origin);

  // Of a buffer argument; null for any other.
  [[nodiscard]] cl_mem copy_of(unsigned argument) const { return copies_.at(argument).get(); }

private:
  void copy_buffers(std::vector<unsigned> arguments);
  void copy_overlapping(std::span<const unsigned> arguments, std::uint64_t bytes);
  void copy_image(unsigned argument);
  void copy_init();
  void copy(cl_mem from, cl_mem to, std::uint64_t offset, std::uint64_t bytes);

  LaunchCall call_;
  ApplicationKernel &kernel_;
  const TwinKernel &twin_;
  cl_context context_;
  std::vector<OwnedBuffer> copies_; // By argument.
  LaunchInitMaps init_shadow_;
  std::vector<OwnedEvent> copied_;
  std::vector<cl_event> waits_; // The same.
};

} // namespace kcheck

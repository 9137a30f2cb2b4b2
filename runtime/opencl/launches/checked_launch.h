#pragma once

#include "runtime/opencl/launches/in_flight.h"
#include "runtime/opencl/launches/kernels.h"

namespace kcheck {

// The application's arguments to clEnqueueNDRangeKernel or clEnqueueTask.
struct LaunchCall {
  cl_command_queue queue;
  cl_kernel kernel;
  bool is_task;
  cl_uint dimensions;
  const size_t *offset;
  const size_t *global;
  const size_t *local;
  cl_uint wait_count;
  const cl_event *waits;
  cl_event *event;

  [[nodiscard]] LaunchRange range() const;
  [[nodiscard]] std::uint64_t work_items() const;
  [[nodiscard]] cl_int enqueue() const;
};

struct LaunchOrigin {
  std::uint64_t number;
  bool selected; // By the user's filters.
  HostStack stack;
  TraceOrder trace;
  ResultsCallback on_results;
  std::optional<LaunchInitMaps> rehearsal_init; // Set by a Rehearsal.
};

// Enqueues the twin in the kernel's place, with what must go before and after it, and counts the
// launch. Throws only if the kernel was not enqueued. The caller holds the kernel's mutex.
std::shared_ptr<LaunchInFlight> launch_twin(const LaunchCall &call, const ApplicationKernel &kernel,
                                            const TwinKernel &twin, const LaunchOrigin &origin);

} // namespace kcheck

// Launches between their enqueueing and their report.
//
// Each is followed in its queue by a read of its state buffer. A callback on that read reports it
// as soon as it is over; whatever tells the application of its end reports it first, if that comes
// sooner. No lock here is held across a call to the driver.
#pragma once

#include "runtime/common/os/host_stack.h"
#include "runtime/decode/decode.h"
#include "runtime/opencl/launches/launch_marks.h"
#include "runtime/opencl/launches/watchdog.h"
#include "runtime/opencl/programs/twin.h"
#include "runtime/opencl/progress.h"

namespace kcheck {

enum class LaunchEnd : std::uint8_t { NotYet, StateIsZero, StateIsDirty };

struct LaunchInFlight;

// Runs once a launch has ended well and its state has been read, on any thread, so it must not call
// the driver. What it leaves of the results is reported.
using ResultsCallback = std::function<void(const LaunchInFlight &, LaunchResults &)>;

struct LaunchInFlight {
  std::uint64_t number = 0;
  std::uint64_t turn = 0; // Counts launches as they come to be watched, after their enqueueing.
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  bool in_order = true;
  std::vector<cl_event> prerequisites; // Only compared, never used.
  OwnedEvent kernel_done;
  std::atomic<bool> is_enqueued = false; // So other threads may look at kernel_done.
  OwnedEvent read_done;

  std::shared_ptr<Twin> twin;
  const Kernel *kernel = nullptr;
  bool selected = true; // Else only its prints matter.
  bool is_from_file = false;
  bool is_rehearsal = false; // It is not counted, and its results go only to `on_results`.
  ResultsCallback on_results;
  bool counted_as_unchecked = false;
  LaunchRange range;
  LaunchPlan plan;
  LaunchInitMaps init_shadow;
  HostStack stack;
  // Left untouched until the read, so that a launch that waits takes hardly any memory.
  std::unique_ptr<std::byte[]> state;
  std::optional<Progress> progress;
  LaunchTimer timer;

  std::shared_ptr<std::atomic<LaunchEnd>> end = std::make_shared<std::atomic<LaunchEnd>>();
  std::atomic<bool> overdue = false; // It was waited for in vain.

  // Whether the report is to say so if its results never come.
  [[nodiscard]] bool is_awaited() const { return selected && !is_rehearsal; }
  [[nodiscard]] kc_status status() const; // Once its state has been read.
};

void watch_launch(const std::shared_ptr<LaunchInFlight> &launch);

// Reports every launch whose kernel has ended, waiting for reads that are still under way.
void settle_launches();

// The same for a driver's thread, which must not wait nor ask about `ended`, the event that it is
// calling back for. Returns a launch up to `last_turn` whose read is under way, if there is one.
std::shared_ptr<LaunchInFlight> settle_without_waiting(cl_event ended, std::uint64_t last_turn);
std::uint64_t last_watched_turn();

// Reports a queue's launches up to `last_turn`, which a blocking call has shown to be over. Some
// drivers return from such a call before the events of earlier commands say so.
void settle_queue(cl_command_queue queue, std::uint64_t last_turn, bool even_out_of_order);

// At exit: keeps what has not been reported from being so later. Makes no OpenCL call.
void abandon_launches_in_flight();

} // namespace kcheck

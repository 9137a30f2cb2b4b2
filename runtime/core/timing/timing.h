// When a launch is to be stopped, and when that has failed.
#pragma once

#include "runtime/common/settings/time_limit.h"
#include "runtime/decode/decode.h"

#include <functional>

namespace kcheck {

// What matters only if the driver says that the kernel is still running.
enum class Concern : std::uint8_t {
  None,
  NotSeenToStart, // The signal does not show its start, so the time cannot count from there.
  RunsOn,         // It is past the time limit, and the user has not asked for it to be stopped.
  Unstoppable,    // It was signalled to stop, and has had time to.
};

// All times are in seconds.
struct Timing {
  struct Step {
    bool is_overdue = false;
    bool signals = false;
    Concern concern = Concern::None;
  };

  // For a launch that runs, or is the next to.
  Step advance(double seconds, bool is_seen_to_run);

  // Asks the driver whether the kernel is running and, if so, tells the user of the concern.
  std::function<bool(Concern, const Timing &)> follow_up;
  TimeLimits limits;
  double start_limit = 0;
  bool listens = false;

  double age = 0;
  double ran = 0;
  bool has_started = false;    // As the signal shows.
  bool is_said_to_run = false; // By the driver, though the signal does not show it.
  bool is_interrupted = false;
  std::optional<Interruption> interruption; // Once it has been signalled.
  bool is_given_up = false;
  bool is_announced = false;
};

} // namespace kcheck

// When a launch is to be stopped, and when that has failed.
#pragma once

#include "runtime/common/settings/time_limit.h"
#include "runtime/decode/decode.h"

#include <memory>

namespace kcheck {

struct LaunchInFlight;

// All times are in seconds.
struct Timing {
  struct Step {
    bool is_overdue = false;
    bool signals = false;
    bool asks_driver = false; // Whether the kernel is running.
  };

  // For a launch that runs, or is the next to.
  Step advance(double seconds, bool is_seen_to_run);

  std::weak_ptr<LaunchInFlight> launch;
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
  bool is_announced = false; // The user is to be told that it runs on past the time limit.
};

Timing timing_of(const std::shared_ptr<LaunchInFlight> &launch, bool on_cpu);

// Asks the driver.
bool is_running(const LaunchInFlight &launch, bool has_started);
void report_unstoppable(const LaunchInFlight &launch, const Timing &timing);
void announce_long_launch(const LaunchInFlight &launch, const Timing &timing);

} // namespace kcheck

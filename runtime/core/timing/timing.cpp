#include "runtime/core/timing/timing.h"

#include <utility>

namespace kcheck {
namespace {

// Ctrl-C spares shorter launches, whose results an application that handles it may still want.
constexpr double seconds_spared = 0.25;

} // namespace

Timing::Step Timing::advance(double seconds, bool is_seen_to_run) {
  const bool is_new_second = static_cast<long>(age + seconds) != static_cast<long>(age);
  age += seconds;
  if (is_seen_to_run && !std::exchange(has_started, true) && !interruption)
    ran = 0;
  else if (has_started || is_said_to_run)
    ran += seconds;
  else
    return {.concern =
                limits.overdue > 0 && is_new_second ? Concern::NotSeenToStart : Concern::None};

  const auto is_past = [&](double limit) {
    return limit > 0 && ran >= limit + (has_started ? 0 : start_limit);
  };
  const bool is_late = is_past(limits.stop);
  Step step{.is_overdue = is_past(limits.overdue)};
  if (step.is_overdue && limits.stop == 0 && !interruption &&
      is_past(limits.overdue + seconds_to_stop) && !std::exchange(is_announced, true))
    step.concern = Concern::RunsOn;
  if (!interruption && (is_late || (is_interrupted && has_started && ran >= seconds_spared))) {
    interruption = {.by_user = !is_late, .seconds = ran};
    step.signals = true;
  }
  if (interruption && ran >= interruption->seconds + (listens ? seconds_to_stop : 0) &&
      !std::exchange(is_given_up, true))
    step.concern = Concern::Unstoppable;
  return step;
}

} // namespace kcheck

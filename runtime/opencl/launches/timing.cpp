#include "runtime/opencl/launches/timing.h"

#include "runtime/decode/context.h"
#include "runtime/opencl/launches/in_flight.h"
#include "runtime/opencl/session.h"
#include "runtime/opencl/test_controls.h"

#include <fmt/core.h>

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
    return {.asks_driver = limits.overdue > 0 && is_new_second};

  const auto is_past = [&](double limit) {
    return limit > 0 && ran >= limit + (has_started ? 0 : start_limit);
  };
  const bool is_late = is_past(limits.stop);
  Step step{.is_overdue = is_past(limits.overdue)};
  if (step.is_overdue && limits.stop == 0 && !interruption &&
      is_past(limits.overdue + seconds_to_stop))
    step.asks_driver = !std::exchange(is_announced, true);
  if (!interruption && (is_late || (is_interrupted && has_started && ran >= seconds_spared))) {
    interruption = {.by_user = !is_late, .seconds = ran};
    step.signals = true;
  }
  if (interruption && ran >= interruption->seconds + (listens ? seconds_to_stop : 0))
    step.asks_driver = !std::exchange(is_given_up, true);
  return step;
}

Timing timing_of(const std::shared_ptr<LaunchInFlight> &launch, bool on_cpu) {
  TimeLimits limits = time_limits(session().settings, *launch->kernel, launch->is_from_file);
  limits.overdue = test_controls().overdue.value_or(limits.overdue);
  return {.launch = launch,
          .limits = limits,
          .start_limit = seconds_to_start(on_cpu),
          .listens = launch->kernel->can_be_stopped};
}

bool is_running(const LaunchInFlight &launch, bool has_started) {
  if (!launch.is_enqueued)
    return has_started;
  const auto status = query<cl_int>(driver.clGetEventInfo, launch.kernel_done.get(),
                                    CL_EVENT_COMMAND_EXECUTION_STATUS);
  return has_started ? status > CL_COMPLETE : status == CL_RUNNING;
}

void report_unstoppable(const LaunchInFlight &launch, const Timing &timing) {
  const bool by_user = timing.interruption->by_user;
  if (launch.is_from_file && !by_user)
    return; // The command ends the process, and says so.
  const Kernel &kernel = *launch.kernel;
  const Location at = locate(launch.twin->rewrite.manifest, kernel.declared);
  Finding finding{.kind = "timeout",
                  .kernel = kernel.name,
                  .message = fmt::format("kernel `{}` had not finished {}after {:.1f} s",
                                         kernel.name, by_user ? "when it was interrupted, " : "",
                                         timing.interruption->seconds),
                  .locations = {at},
                  .notes = {{why_unstoppable(kernel, timing.has_started)}},
                  .cause = fmt::format("timeout {}:{}", kernel.name, at.line)};
  if (!by_user)
    finding.notes.push_back({"it runs on, and its findings and prints will follow if it ends; "
                             "--timeout allows more time"});
  session().reporter.record({.findings = {std::move(finding)}}, launch.number, launch.stack);
}

void announce_long_launch(const LaunchInFlight &launch, const Timing &timing) {
  session().reporter.note(fmt::format(
      "kernel `{}` has run for {:.0f} s and is left to run on; Ctrl-C shows where it is, and "
      "--timeout sets a limit",
      launch.kernel->name, timing.ran));
}

} // namespace kcheck

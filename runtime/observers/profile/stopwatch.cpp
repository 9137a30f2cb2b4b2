#include "runtime/observers/profile/stopwatch.h"

#include "runtime/common/os/process.h"

#include <chrono>

namespace kcheck {

std::function<void(Owned<api::Event>)> Stopwatches::start(const Launch &launch,
                                                          KernelAccount account) {
  const LaunchCall &call = launch.call;
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  const TimedLaunch timed{launch.instrumented != nullptr ? launch.instrumented->kernel->name
                                                         : launch.kernel.name_in_source,
                          os::program_name(),
                          session_.backend.name_of(call.queue.device),
                          {.process = static_cast<std::uint64_t>(os::process_id()),
                           .queue = session_.backend.number_of(call.queue.handle),
                           .launch = launch.number,
                           .start = static_cast<std::uint64_t>(now.count()),
                           .global = call.range.global,
                           .local = call.range.local.value_or(Triple{})}};
  return [this, running = std::make_shared<Running>(Running{std::move(account), call.queue.device,
                                                            timed})](Owned<api::Event> event) {
    running->event = std::move(event);
    const std::uint64_t key = ++state_.lock()->started;
    state_.lock()->running[key] = running;
    session_.backend.when(running->event.get(), EventState::Complete,
                          [this, key](EventState end) { finish(key, end); });
  };
}

// Whoever finds the launch gone may let the process exit, so it goes only once it is accounted for.
void Stopwatches::finish(std::uint64_t key, EventState end) {
  std::shared_ptr<Running> ended; // It outlives the locks, because its event calls the driver.
  if (const auto state = state_.lock(); state->running.contains(key))
    ended = state->running[key];
  if (!ended)
    return;
  const CommandTimes times = session_.backend.times_of(ended->event.get());
  const auto state = state_.lock();
  if (state->running.erase(key) == 0 || end != EventState::Complete)
    return;
  if (times.queued == 0)
    return ended->account.add_gap(Lack::Time, "the driver keeps no times");
  TimedLaunch launch = ended->launch;
  launch.numbers.duration = times.end - times.start;
  launch.numbers.start =
      times.start +
      state->clock_offsets.try_emplace(ended->device, launch.numbers.start - times.queued)
          .first->second;
  ended->account.add_time(launch.numbers.duration);
  add_to_timeline(session_.settings.journal_dir, launch);
}

void Stopwatches::collect() {
  const auto all = state_.lock()->running;
  for (const auto &[key, running] : all)
    if (const EventState state = session_.backend.state_of(running->event.get()); has_ended(state))
      finish(key, state);
}

void Stopwatches::await_all() {
  const auto all = state_.lock()->running;
  for (const auto &[key, running] : all) {
    session_.backend.wait(running->event.get());
    finish(key, session_.backend.state_of(running->event.get()));
  }
}

} // namespace kcheck

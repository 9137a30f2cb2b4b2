#include "runtime/layer/launches/in_flight.h"

#include "runtime/layer/launches/events.h"
#include "runtime/layer/session.h"

#include <algorithm>
#include <condition_variable>
#include <cstring>

namespace kcheck {
namespace {

using Launch = std::shared_ptr<LaunchInFlight>;
// A queue's launches lie together, oldest first.
using Slot = std::pair<cl_command_queue, std::uint64_t>;

struct Watched {
  std::mutex mutex;
  std::condition_variable reported;
  std::map<Slot, Launch> launches;
  std::map<std::uint64_t, Slot> slots; // By number, which is all that a callback carries.
  std::atomic<std::uint64_t> last_number = 0;
  std::mutex reporting; // Whoever finds a launch reported may go on, so it is held throughout.
};

void count_as_unchecked(const LaunchInFlight &launch, std::string reason) {
  if (launch.selected)
    session().reporter.record(Unchecked{.kernel = launch.kernel->name,
                                        .reason = std::move(reason),
                                        .launch_is_counted = launch.counted_as_unchecked});
}

LaunchEnd report_state(const LaunchInFlight &launch) {
  kc_status status;
  std::memcpy(&status, launch.state.get(), sizeof status);
  if (is_quiet(status))
    return LaunchEnd::StateIsZero;
  LaunchResults results = decode_launch(launch.twin->rewrite.manifest, *launch.kernel, launch.range,
                                        launch.plan, {launch.state.get(), launch.plan.state_bytes});
  if (!launch.selected)
    results = {.printed = std::move(results.printed), .dropped_prints = results.dropped_prints};
  for (Unchecked &unchecked : results.unchecked)
    unchecked.launch_is_counted |= launch.counted_as_unchecked;
  if (results.dropped_prints > 0)
    session().reporter.record(DroppedPrints{launch.kernel->name, results.dropped_prints});
  session().reporter.record(std::move(results), launch.number, launch.stack);
  return LaunchEnd::StateIsDirty;
}

void report(LaunchInFlight &launch, cl_int read_status) {
  auto &watched = immortal<Watched>();
  const std::lock_guard reporting(watched.reporting);
  if (*launch.end != LaunchEnd::NotYet)
    return;
  LaunchEnd end = LaunchEnd::StateIsDirty;
  try {
    if (read_status == CL_COMPLETE)
      end = report_state(launch);
    else
      count_as_unchecked(launch, "the launch, or a command that it waited for, failed");
  } catch (const std::exception &error) {
    count_as_unchecked(launch, error.what());
  }
  launch.progress.reset();
  const std::lock_guard lock(watched.mutex);
  *launch.end = end;
  watched.launches.erase({launch.queue, launch.number});
  watched.slots.erase(launch.number);
  watched.reported.notify_all();
}

Launch first_from(const Slot &slot) {
  auto &watched = immortal<Watched>();
  const std::lock_guard lock(watched.mutex);
  const auto found = watched.launches.lower_bound(slot);
  return found == watched.launches.end() ? nullptr : found->second;
}

cl_int status_of(const OwnedEvent &event, cl_event known_complete = nullptr) {
  return event.get() == known_complete
             ? CL_COMPLETE
             : query<cl_int>(driver.clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
}

bool has_ended(cl_int status) { return status <= CL_COMPLETE; }

void CL_CALLBACK on_read_done(cl_event /*event*/, cl_int status, void *number) {
  auto &watched = immortal<Watched>();
  std::unique_lock lock(watched.mutex);
  const auto slot = watched.slots.find(reinterpret_cast<std::uintptr_t>(number));
  if (slot == watched.slots.end())
    return;
  const Launch launch = watched.launches.at(slot->second);
  lock.unlock();
  // Callbacks come in any order, and prints must not.
  for (Launch older = first_from({launch->queue, 0});
       launch->in_order && older && older->queue == launch->queue && older->number < launch->number;
       older = first_from({older->queue, older->number + 1}))
    if (const cl_int older_status = status_of(older->read_done); has_ended(older_status))
      report(*older, older_status);
  report(*launch, status);
}

void wait_for_read(LaunchInFlight &launch) {
  if (!any_open_user_event()) {
    cl_event event = launch.read_done.get();
    driver.clWaitForEvents(1, &event);
    return report(launch, status_of(launch.read_done));
  }
  // Another thread may have put a command between the kernel and the read, and that command may
  // wait for an event that this thread is about to set.
  auto &watched = immortal<Watched>();
  std::unique_lock lock(watched.mutex);
  launch.overdue = !watched.reported.wait_for(lock, std::chrono::seconds(1),
                                              [&] { return *launch.end != LaunchEnd::NotYet; });
}

} // namespace

void watch_launch(const Launch &launch) {
  auto &watched = immortal<Watched>();
  {
    const std::lock_guard lock(watched.mutex);
    const Slot slot{launch->queue, launch->number};
    watched.launches.emplace(slot, launch);
    watched.slots.emplace(launch->number, slot);
    watched.last_number = std::max(watched.last_number.load(), launch->number);
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto *const number = reinterpret_cast<void *>(launch->number);
  driver.clSetEventCallback(launch->read_done.get(), CL_COMPLETE, on_read_done, number);
}

std::uint64_t last_watched_launch() { return immortal<Watched>().last_number; }

Launch settle_without_waiting(cl_event ended, std::uint64_t last_number) {
  Slot next{nullptr, 0};
  while (const Launch launch = first_from(next)) {
    next = {launch->queue, launch->number + 1};
    const cl_int kernel_status =
        launch->number > last_number ? CL_QUEUED : status_of(launch->kernel_done, ended);
    if (!has_ended(kernel_status)) {
      next.second = launch->in_order ? UINT64_MAX : next.second;
    } else if (const cl_int status = status_of(launch->read_done, ended); has_ended(status)) {
      report(*launch, status);
    } else if (kernel_status == CL_COMPLETE && !launch->overdue) {
      return launch;
    }
  }
  return nullptr;
}

void settle_launches() {
  const std::uint64_t last_number = last_watched_launch();
  while (const Launch launch = settle_without_waiting(nullptr, last_number))
    wait_for_read(*launch);
}

void abandon_launches_in_flight() {
  auto &watched = immortal<Watched>();
  const std::scoped_lock lock(watched.reporting, watched.mutex);
  for (const auto &[slot, launch] : watched.launches) {
    count_as_unchecked(*launch, "the process exited without waiting for the launch to end");
    *launch->end = LaunchEnd::StateIsDirty;
  }
}

} // namespace kcheck

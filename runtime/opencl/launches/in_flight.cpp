#include "runtime/opencl/launches/in_flight.h"

#include "runtime/opencl/captures/captures.h"
#include "runtime/opencl/launches/events.h"
#include "runtime/opencl/launches/lost_contexts.h"
#include "runtime/opencl/launches/turns.h"
#include "runtime/opencl/session.h"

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
  std::map<std::uint64_t, Slot> slots; // By turn, which is all that a callback carries.
  std::atomic<std::uint64_t> last_turn = 0;
  std::mutex reporting; // Whoever finds a launch reported may go on, so it is held throughout.
};

void count_as_unchecked(const LaunchInFlight &launch, std::string reason) {
  if (launch.is_awaited())
    session().reporter.record(Unchecked{.kernel = launch.kernel->name,
                                        .reason = std::move(reason),
                                        .launch_is_counted = launch.counted_as_unchecked});
}

LaunchEnd report_state(const LaunchInFlight &launch) {
  const kc_status status = launch.status();
  if (is_quiet(status) && !launch.on_results)
    return LaunchEnd::StateIsZero;
  // What a launch that was wound down did not get to write is no further fault.
  if (status.stopped != 0)
    for (const auto &init_shadow : launch.init_shadow.written)
      init_shadow->set_all_written();
  LaunchResults results =
      decode_launch(launch.twin->rewrite.manifest, *launch.kernel, launch.range, launch.plan,
                    {launch.state.get(), launch.plan.state_bytes}, launch.timer.interruption());
  if (launch.on_results)
    launch.on_results(launch, results);
  if (launch.is_rehearsal)
    return LaunchEnd::StateIsDirty;
  for (const unsigned object : results.exhausted_objects)
    if (const auto &counts = launch.twin->exhaustions; counts && object < counts->size())
      ++(*counts)[object];
  if (!launch.selected)
    results = {.printed = std::move(results.printed), .dropped_prints = results.dropped_prints};
  for (Unchecked &unchecked : results.unchecked)
    unchecked.launch_is_counted |= launch.counted_as_unchecked;
  if (results.dropped_prints > 0)
    session().reporter.record(DroppedPrints{launch.kernel->name, results.dropped_prints});
  capture_results(launch, results);
  session().reporter.record(std::move(results), launch.number, launch.stack);
  return LaunchEnd::StateIsDirty;
}

void report(LaunchInFlight &launch, cl_int read_status) {
  // A file's launches are kcheck's own, and go on.
  if (read_status == CL_COMPLETE && launch.status().stopped != 0 && !launch.is_from_file)
    lose_context(launch.context);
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
  if (launch.is_awaited())
    session().reporter.record(LaunchProgress{launch.kernel->name, true});
  launch.progress.reset();
  launch.timer.finish();
  const std::lock_guard lock(watched.mutex);
  *launch.end = end;
  watched.launches.erase({launch.queue, launch.turn});
  watched.slots.erase(launch.turn);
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

void CL_CALLBACK on_read_done(cl_event /*event*/, cl_int status, void *turn) {
  auto &watched = immortal<Watched>();
  std::unique_lock lock(watched.mutex);
  const auto slot = watched.slots.find(reinterpret_cast<std::uintptr_t>(turn));
  if (slot == watched.slots.end())
    return;
  const Launch launch = watched.launches.at(slot->second);
  lock.unlock();
  // Callbacks come in any order, and prints must not.
  for (Launch older = first_from({launch->queue, 0});
       launch->in_order && older && older->queue == launch->queue && older->turn < launch->turn;
       older = first_from({older->queue, older->turn + 1}))
    if (const cl_int older_status = status_of(older->read_done); has_ended(older_status))
      report(*older, older_status);
  report(*launch, status);
}

void wait_for_read(LaunchInFlight &launch) {
  if (!any_open_user_event()) {
    cl_event event = launch.read_done.get();
    wait_in_turn(1, &event);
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

kc_status LaunchInFlight::status() const {
  kc_status status;
  std::memcpy(&status, state.get(), sizeof status);
  return status;
}

void watch_launch(const Launch &launch) {
  if (launch->is_awaited())
    session().reporter.record(LaunchProgress{launch->kernel->name, false});
  auto &watched = immortal<Watched>();
  {
    const std::lock_guard lock(watched.mutex);
    launch->turn = ++watched.last_turn;
    const Slot slot{launch->queue, launch->turn};
    watched.launches.emplace(slot, launch);
    watched.slots.emplace(launch->turn, slot);
  }
  auto *const turn = reinterpret_cast<void *>(launch->turn);
  driver.clSetEventCallback(launch->read_done.get(), CL_COMPLETE, on_read_done, turn);
}

std::uint64_t last_watched_turn() { return immortal<Watched>().last_turn; }

Launch settle_without_waiting(cl_event ended, std::uint64_t last_turn) {
  Slot next{nullptr, 0};
  while (const Launch launch = first_from(next)) {
    next = {launch->queue, launch->turn + 1};
    const cl_int kernel_status =
        launch->turn > last_turn ? CL_QUEUED : status_of(launch->kernel_done, ended);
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
  const std::uint64_t last_turn = last_watched_turn();
  while (const Launch launch = settle_without_waiting(nullptr, last_turn))
    wait_for_read(*launch);
}

void settle_queue(cl_command_queue queue, std::uint64_t last_turn, bool even_out_of_order) {
  for (Launch launch = first_from({queue, 0});
       launch && launch->queue == queue && launch->turn <= last_turn &&
       (launch->in_order || even_out_of_order);
       launch = first_from({queue, launch->turn + 1}))
    if (const cl_int status = status_of(launch->read_done); has_ended(status))
      report(*launch, status);
    else if (!launch->overdue && status_of(launch->kernel_done) >= CL_COMPLETE)
      wait_for_read(*launch);
}

void abandon_launches_in_flight() {
  auto &watched = immortal<Watched>();
  const std::scoped_lock lock(watched.reporting, watched.mutex);
  for (const auto &[slot, launch] : watched.launches)
    *launch->end = LaunchEnd::StateIsDirty;
}

} // namespace kcheck

#include "runtime/opencl/profile/stopwatch.h"

#include "runtime/observers/profile/timeline.h"
#include "runtime/opencl/launches/turns.h"
#include "runtime/opencl/profile/queues.h"
#include "runtime/opencl/session.h"

#include <unistd.h>

#include <cerrno>
#include <chrono>

namespace kcheck {
namespace {

struct Running {
  KernelAccount account;
  cl_device_id device;
  TimedLaunch launch; // Its start is still the moment of its enqueueing.
  OwnedEvent event;
};

struct Stopwatches {
  std::mutex mutex; // Never held across a call to the driver.
  std::map<std::uintptr_t, std::shared_ptr<Running>> running;
  std::uintptr_t started = 0;
  std::map<cl_device_id, std::uint64_t> clock_offsets; // The host's less the device's.
};

std::map<std::uintptr_t, std::shared_ptr<Running>> now_running() {
  auto &watches = immortal<Stopwatches>();
  const std::lock_guard lock(watches.mutex);
  return watches.running;
}

// Whoever finds the launch gone may let the process exit, so it goes only once it is accounted for.
void finish(std::uintptr_t key, const Running &ended, cl_int status) {
  const auto moment = [&](cl_profiling_info name) {
    return query<cl_ulong>(driver.clGetEventProfilingInfo, ended.event.get(), name);
  };
  const cl_ulong queued = moment(CL_PROFILING_COMMAND_QUEUED);
  const cl_ulong start = moment(CL_PROFILING_COMMAND_START);
  const cl_ulong end = moment(CL_PROFILING_COMMAND_END);
  auto &watches = immortal<Stopwatches>();
  const std::lock_guard lock(watches.mutex);
  if (watches.running.erase(key) == 0 || status != CL_COMPLETE)
    return;
  if (queued == 0 || end < start) // rusticl 22.3 answers 0, 1, 2 and 3 for every command.
    return ended.account.add_gap(Lack::Time, "the driver keeps no times");
  ended.account.add_time(end - start);
  TimedLaunch launch = ended.launch;
  launch.numbers.start =
      start +
      watches.clock_offsets.try_emplace(ended.device, launch.numbers.start - queued).first->second;
  launch.numbers.duration = end - start;
  add_to_timeline(session().settings.journal_dir, launch);
}

void CL_CALLBACK on_end(cl_event /*event*/, cl_int status, void *key) {
  auto &watches = immortal<Stopwatches>();
  std::unique_lock lock(watches.mutex);
  const auto found = watches.running.find(reinterpret_cast<std::uintptr_t>(key));
  if (found == watches.running.end())
    return;
  const auto [number, ended] = *found;
  lock.unlock();
  finish(number, *ended, status);
}

TimedLaunch describe(const LaunchCall &call, cl_device_id device, const std::string &name,
                     std::uint64_t number) {
  const LaunchRange range = call.range();
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return {name,
          program_invocation_short_name,
          query_text(driver.clGetDeviceInfo, device, CL_DEVICE_NAME),
          {.process = static_cast<std::uint64_t>(getpid()),
           .queue = number_of_queue(call.queue),
           .launch = number,
           .start = static_cast<std::uint64_t>(now.count()),
           .global = range.global,
           .local = range.local.value_or(Triple{})}};
}

} // namespace

cl_int enqueue_timed(LaunchCall call, const KernelAccount &account, const std::string &name,
                     std::uint64_t number) {
  auto *const device =
      query<cl_device_id>(driver.clGetCommandQueueInfo, call.queue, CL_QUEUE_DEVICE);
  const auto running =
      std::make_shared<Running>(Running{account, device, describe(call, device, name, number)});
  cl_event *const wanted = std::exchange(call.event, running->event.receive());
  if (const cl_int status = call.enqueue(); status != CL_SUCCESS)
    return status;
  if (wanted != nullptr)
    driver.clRetainEvent(*wanted = running->event.get());

  auto &watches = immortal<Stopwatches>();
  std::unique_lock lock(watches.mutex);
  const std::uintptr_t key = ++watches.started;
  watches.running[key] = running;
  lock.unlock();
  driver.clSetEventCallback(running->event.get(), CL_COMPLETE, on_end,
                            reinterpret_cast<void *>(key));
  return CL_SUCCESS;
}

std::size_t launches_being_timed() {
  auto &watches = immortal<Stopwatches>();
  const std::lock_guard lock(watches.mutex);
  return watches.running.size();
}

void collect_times() {
  if (!is_profiling())
    return;
  for (const auto &[key, running] : now_running())
    if (const auto status = query<cl_int>(driver.clGetEventInfo, running->event.get(),
                                          CL_EVENT_COMMAND_EXECUTION_STATUS);
        status <= CL_COMPLETE)
      finish(key, *running, status);
}

void await_times() {
  for (const auto &[key, running] : now_running())
    finish(key, *running, wait_in_turn(1, running->event.receive()));
}

} // namespace kcheck

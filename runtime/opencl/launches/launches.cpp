// Decides for each launch whether the twin or the original runs, and accounts for it either way.
#include "runtime/opencl/captures/captures.h"
#include "runtime/opencl/debug/recorder.h"
#include "runtime/opencl/debugger.h"
#include "runtime/opencl/intercept.h"
#include "runtime/opencl/launches/checked_launch.h"
#include "runtime/opencl/launches/events.h"
#include "runtime/opencl/launches/launch_stats.h"
#include "runtime/opencl/launches/lost_contexts.h"
#include "runtime/opencl/launches/proven_launch.h"
#include "runtime/opencl/launches/released_arguments.h"
#include "runtime/opencl/launches/turns.h"
#include "runtime/opencl/profile/profiled_launch.h"
#include "runtime/opencl/profile/queues.h"
#include "runtime/opencl/session.h"

#include <algorithm>

namespace kcheck {
namespace {

// Counts from 1. A launch that the driver refuses gives its number back if it still can.
class Counter {
public:
  std::uint64_t next() { return ++last_; }
  void give_back(std::uint64_t number) { last_.compare_exchange_strong(number, number - 1); }

private:
  std::atomic<std::uint64_t> last_ = 0;
};

Counter all_launches;
Counter launches_of_selected_kernels;

// Anything else is the driver's to refuse, or runs no work-item.
bool runs_work_items(const LaunchCall &call) {
  return call.queue != nullptr && call.dimensions >= 1 && call.dimensions <= 3 &&
         call.global != nullptr && std::count(call.global, call.global + call.dimensions, 0) == 0 &&
         (call.wait_count == 0) == (call.waits == nullptr);
}

cl_int launch_original(LaunchCall call, ApplicationKernel &kernel, std::uint64_t number,
                       bool selected, std::string reason) {
  {
    const std::lock_guard lock(kernel.mutex);
    set_arguments_written(kernel);
    call.kernel =
        kernel.without_checks(call.kernel, query<cl_device_id>(driver.clGetCommandQueueInfo,
                                                               call.queue, CL_QUEUE_DEVICE));
  }
  const cl_int status = selected && is_profiling()
                            ? launch_for_time_alone(call, kernel, number, reason)
                            : call.enqueue();
  if (status != CL_SUCCESS)
    return status;
  session().reporter.record(Launches{});
  if (selected) {
    const bool is_binary = kernel.program && kernel.program->came_as_binary;
    session().reporter.record(
        Unchecked{.kernel = kernel.name,
                  .reason = std::move(reason),
                  .extent = is_binary ? Unchecked::Extent::Binary : Unchecked::Extent::Whole});
    record_stats(kernel);
  } else {
    session().reporter.record(SkippedLaunches{});
  }
  return status;
}

std::string obstacle_to(const ApplicationKernel &kernel, const TwinKernel *twin) {
  if (twin == nullptr) {
    const auto builds = kernel.program ? kernel.program->builds() : std::map<cl_device_id, Build>();
    const std::string known = builds.empty() ? "" : builds.begin()->second.recipe.obstacle;
    return known.empty() ? "kcheck did not see the program being built from source" : known;
  }
  if (!twin->handle)
    return twin->failure;
  return kernel.obstacles.empty() ? "" : kernel.obstacles.begin()->second;
}

// A debugger is to stop in this call, so the call waits for the launch wherever that is safe.
void wait_for_debugger(const LaunchInFlight &launch) {
  cl_event read = launch.read_done.get();
  if (read == nullptr || !traps_into_debugger() || any_open_user_event() || is_inside_callback())
    return;
  wait_in_turn(1, &read);
  catch_up();
}

// Throws only if the kernel was not enqueued. `lock` holds the kernel's mutex.
cl_int launch_checked(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin,
                      LaunchOrigin origin, std::unique_lock<std::recursive_mutex> &lock) {
  const ProvenForm form = origin.selected ? choose_form(call, kernel, twin) : ProvenForm();

  if (form.is_original) {
    const cl_int status = call.enqueue();
    if (status == CL_SUCCESS) {
      session().reporter.record(Launches{});
      record_stats(kernel, twin, form, nullptr);
      capture_launch(call, kernel, twin, origin.number, nullptr);
    }
    return status;
  }
  if (!kernel.program->is_own_twin)
    origin.stack = HostStack::capture();
  if (origin.selected && is_profiling())
    return launch_profiled(call, kernel, twin, std::move(origin), lock);
  const TwinKernel &running = form.variant != nullptr ? *form.variant : twin;
  if (origin.selected && wants_recording(call.range())) {
    launch_recorded(call, kernel, running, origin);
    return CL_SUCCESS;
  }
  if (form.variant == nullptr && !is_inside_callback()) // Where a build is not allowed.
    kernel.tune(twin, call.work_items());
  origin.on_results = form.on_results;
  const auto launch = launch_twin(call, kernel, running, origin);
  if (form.variant == nullptr && twin.is_quick)
    twin.twin->tuning->observe(twin.kernel - twin.twin->rewrite.manifest.kernels.data(),
                               launch->kernel_done.get());
  if (origin.selected)
    record_stats(kernel, twin, form, launch.get());
  capture_launch(call, kernel, twin, origin.number, launch);
  lock.unlock();
  wait_for_debugger(*launch);
  return CL_SUCCESS;
}

cl_int launch_either(const LaunchCall &call, ApplicationKernel &kernel, std::uint64_t number,
                     bool selected) {
  const TwinKernel *twin = kernel.twin_on(
      query<cl_device_id>(driver.clGetCommandQueueInfo, call.queue, CL_QUEUE_DEVICE));
  const bool has_original = twin == nullptr || !kernel.program->is_own_twin;
  if (!selected && has_original && (twin == nullptr || !twin->twin->has_variables))
    return launch_original(call, kernel, number, selected, "");

  std::unique_lock lock(kernel.mutex);
  std::string obstacle = obstacle_to(kernel, twin);
  try {
    if (obstacle.empty())
      return launch_checked(call, kernel, *twin, {number, selected}, lock);
  } catch (const DriverError &error) {
    if (!has_original)
      return error.code;
    obstacle = error.what();
  } catch (const std::exception &error) {
    obstacle = error.what();
  }
  return launch_original(call, kernel, number, selected, std::move(obstacle));
}

// The application still gets an event, which ends once all that the launch waited for has.
cl_int leave_out(const LaunchCall &call) {
  const cl_int status =
      driver.clEnqueueMarkerWithWaitList(call.queue, call.wait_count, call.waits, call.event);
  if (status == CL_SUCCESS)
    session().reporter.record(Launches{});
  return status;
}

cl_int launch_if_safe(const LaunchCall &call, ApplicationKernel &kernel, std::uint64_t number,
                      bool selected) {
  std::unique_lock lock(kernel.mutex);
  ReleasedArguments released(kernel);
  if (released.any_is_gone)
    set_arguments_written(kernel);
  lock.unlock();
  if (released.any_is_gone || (selected && !released.findings.empty())) {
    session().reporter.record({.findings = std::move(released.findings)}, number,
                              HostStack::capture());
    trap_on_new_error();
  }
  return released.any_is_gone ? leave_out(call) : launch_either(call, kernel, number, selected);
}

cl_int launch(const LaunchCall &call) {
  const auto kernel = kernels().find(call.kernel);
  if (!kernel || !runs_work_items(call))
    return call.enqueue();
  if (is_lost(call.queue))
    return context_lost;
  const std::uint64_t number = all_launches.next();
  const std::uint64_t ordinal = kernel->selected ? launches_of_selected_kernels.next() : 0;
  const cl_int status = launch_if_safe(
      call, *kernel, number, kernel->selected && session().settings.selects_launch(ordinal));
  if (status != CL_SUCCESS) {
    all_launches.give_back(number);
    if (kernel->selected)
      launches_of_selected_kernels.give_back(ordinal);
  }
  return status;
}

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     cl_uint wait_count, const cl_event *waits, cl_event *event) {
  return launch(
      {queue, kernel, false, dimensions, offset, global, local, wait_count, waits, event});
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                    const cl_event *waits, cl_event *event) {
  const size_t one = 1;
  return launch({queue, kernel, true, 1, nullptr, &one, &one, wait_count, waits, event});
}

} // namespace

void intercept_launches(cl_icd_dispatch &layer) {
  layer.clEnqueueNDRangeKernel = enqueue_range;
  layer.clEnqueueTask = enqueue_task;
}

} // namespace kcheck

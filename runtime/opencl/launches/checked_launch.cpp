#include "runtime/opencl/launches/checked_launch.h"

#include "runtime/common/suppress/comments.h"
#include "runtime/opencl/launches/events.h"
#include "runtime/opencl/launches/memory.h"
#include "runtime/opencl/launches/workspace.h"
#include "runtime/opencl/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace kcheck {
namespace {

using Launch = std::shared_ptr<LaunchInFlight>;

Launch describe_launch(const LaunchCall &call, const ApplicationKernel &kernel,
                       const TwinKernel &twin, const LaunchLimits &limits) {
  auto launch = std::make_shared<LaunchInFlight>();
  launch->context = query<cl_context>(driver.clGetCommandQueueInfo, call.queue, CL_QUEUE_CONTEXT);
  launch->queue = call.queue;
  launch->in_order = is_in_order(call.queue);
  if (!launch->in_order)
    launch->prerequisites.assign(call.waits, call.waits + call.wait_count);
  launch->twin = twin.twin;
  launch->kernel = twin.kernel;
  launch->is_from_file = kernel.program->is_own_twin;
  launch->range = call.range();
  launch->plan =
      plan_launch(twin.twin->rewrite.manifest, *twin.kernel, launch->range,
                  std::span(kernel.arguments).first(twin.kernel->parameters.size()), limits);
  launch->state.reset(new std::byte[launch->plan.state_bytes]);
  return launch;
}

void set_hidden_arguments(const TwinKernel &twin, const Workspace::Prepared &prepared,
                          const LaunchInFlight &launch) {
  const auto set = [&](Hidden first, std::size_t offset, const auto &value) {
    const std::size_t index =
        twin.kernel->parameters.size() + static_cast<unsigned>(first) + offset;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the value may be a handle.
    require(driver.clSetKernelArg(twin.handle.get(), index, sizeof value,
                                  static_cast<const void *>(&value)),
            "clSetKernelArg");
  };
  set(Hidden::Launch, 0, prepared.table);
  set(Hidden::State, 0, prepared.state);
  set(Hidden::Signal, 0, launch.timer.signal_buffer());
  set(Hidden::Ticket, 0, launch.timer.ticket());
  for (std::size_t part = 0; part < prepared.shadow.size(); ++part)
    set(Hidden::Shadow, part, prepared.shadow[part]);
  for (std::size_t slot = 0; const InitMap &map : launch.init_shadow.maps)
    set(Hidden::InitShadow, slot++, map ? map->get() : nullptr);
}

void enqueue_kernel(LaunchCall call, const TwinKernel &twin, const Workspace::Prepared &prepared,
                    LaunchInFlight &launch) {
  call.kernel = twin.handle.get();
  set_hidden_arguments(twin, prepared, launch);
  std::vector<cl_event> waits;
  if (!prepared.events.empty()) {
    waits = launch.prerequisites;
    for (const OwnedEvent &event : prepared.events)
      waits.push_back(event.get());
    call.wait_count = waits.size();
    call.waits = waits.data();
  }
  cl_event *const wanted = std::exchange(call.event, launch.kernel_done.receive());
  require(call.enqueue(), "launching the checked kernel");
  launch.is_enqueued = true;
  if (wanted != nullptr) {
    *wanted = launch.kernel_done.get();
    driver.clRetainEvent(*wanted);
  }
}

cl_int enqueue_read(LaunchInFlight &launch, cl_mem state) {
  cl_event after = launch.kernel_done.get();
  return driver.clEnqueueReadBuffer(launch.queue, state, CL_FALSE, 0, launch.plan.state_bytes,
                                    launch.state.get(), launch.in_order ? 0 : 1,
                                    launch.in_order ? nullptr : &after, launch.read_done.receive());
}

void count_as_unchecked(LaunchInFlight &launch, std::string reason) {
  if (launch.selected)
    session().reporter.record(
        Unchecked{.kernel = launch.kernel->name,
                  .reason = std::move(reason),
                  .launch_is_counted = std::exchange(launch.counted_as_unchecked, true)});
}

// All that can be said before the launch ends.
void report_start(LaunchInFlight &launch) {
  const Manifest &manifest = launch.twin->rewrite.manifest;
  session().reporter.record(Launches{});
  if (!launch.selected)
    return session().reporter.record(SkippedLaunches{});
  const auto lacks_memory = [&](std::span<const unsigned> objects, const char *for_what) {
    for (const unsigned object : objects)
      count_as_unchecked(launch, fmt::format("the device has too little memory to check `{}` {}",
                                             manifest.objects.at(object).name, for_what));
  };
  lacks_memory(launch.plan.unshadowed, "for races");
  lacks_memory(launch.plan.partly_shadowed, "for races to its end");
  lacks_memory(launch.plan.without_init_shadow, "for uninitialised reads");
  for (const std::string &gap : launch.init_shadow.gaps)
    count_as_unchecked(launch, gap);
  if (!launch.twin->launched.at(launch.kernel - manifest.kernels.data()).exchange(true)) {
    for (const Suppression &comment :
         comments_for(manifest, *launch.kernel, session().settings.checks))
      session().reporter.record(comment);
    session().reporter.record(inspect_kernel(manifest, *launch.kernel), launch.number,
                              launch.stack);
    launch.progress.emplace(
        fmt::format("waiting for the first launch of {}, which the driver may be compiling",
                    launch.kernel->name));
  }
}

void enqueue_all(const LaunchCall &call, const TwinKernel &twin, const Launch &launch,
                 WorkspacePool &pool) {
  std::unique_ptr<Workspace> workspace = pool.take(*launch, twin.device);
  const Workspace::Prepared prepared = workspace->prepare(launch);
  if (launch->selected && prepared.signal)
    launch->timer.start(launch, prepared.signal);
  enqueue_kernel(call, twin, prepared, *launch);
  const cl_int read_status = enqueue_read(*launch, prepared.state);
  try {
    if (!launch->is_rehearsal)
      report_start(*launch);
    require(read_status, "reading the launch's records");
  } catch (const std::exception &error) {
    count_as_unchecked(*launch, error.what());
  }
  if (read_status == CL_SUCCESS) {
    watch_launch(launch);
    pool.give_back(std::move(workspace), twin.device);
  }
}

} // namespace

LaunchRange LaunchCall::range() const {
  LaunchRange range{.dimensions = dimensions};
  std::copy_n(global, dimensions, range.global.begin());
  if (offset != nullptr)
    std::copy_n(offset, dimensions, range.offset.begin());
  // Some drivers take a local size of 0 as none.
  if (local != nullptr && std::count(local, local + dimensions, 0) == 0)
    std::copy_n(local, dimensions, range.local.emplace(Triple{1, 1, 1}).begin());
  return range;
}

std::uint64_t LaunchCall::work_items() const {
  return std::accumulate(global, global + dimensions, std::uint64_t{1}, std::multiplies());
}

cl_int LaunchCall::enqueue() const {
  return is_task ? driver.clEnqueueTask(queue, kernel, wait_count, waits, event)
                 : driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                 wait_count, waits, event);
}

Launch launch_twin(const LaunchCall &call, const ApplicationKernel &kernel, const TwinKernel &twin,
                   const LaunchOrigin &origin) {
  LaunchLimits limits = twin.twin->limits;
  limits.shares_virtual_memory = kernel.reaches_shared_memory || any_shared_memory();
  if (!origin.selected)
    limits.loop_cap = 0;
  WorkspacePool &pool = *kernel.program->workspaces;
  limits.trace = origin.trace;
  const LaunchInitMaps init_shadow =
      origin.rehearsal_init ? *origin.rehearsal_init
                            : init_maps_for(kernel, twin,
                                            query<cl_device_id>(driver.clGetCommandQueueInfo,
                                                                call.queue, CL_QUEUE_DEVICE));
  for (;;) {
    const Launch launch = describe_launch(call, kernel, twin, limits);
    launch->number = origin.number;
    launch->selected = origin.selected;
    launch->stack = origin.stack;
    launch->init_shadow = init_shadow;
    launch->is_rehearsal = origin.rehearsal_init.has_value();
    launch->on_results = origin.on_results;
    try {
      enqueue_all(call, twin, launch, pool);
      for (const auto &object : kernel.objects)
        if (object && launch->read_done)
          object->note_use(*launch);
      return launch;
    } catch (const DriverError &error) {
      const std::uint64_t shadow_bytes = launch->plan.shadow_bytes;
      if (!error.is_lack_of_memory())
        throw;
      pool.clear();
      if (shadow_bytes == 0 || limits.shadow_bytes == 0)
        throw;
      limits.shadow_bytes = std::min(limits.shadow_bytes, shadow_bytes) / 2;
    }
  }
}

} // namespace kcheck

#include "runtime/layer/launches/checked_launch.h"

#include "runtime/layer/launches/memory.h"
#include "runtime/layer/launches/workspace.h"
#include "runtime/layer/session.h"

#include <fmt/format.h>

#include <algorithm>

namespace kcheck {
namespace {

using Launch = std::shared_ptr<LaunchInFlight>;

LaunchRange range_of(const LaunchCall &call) {
  LaunchRange range{.dimensions = call.dimensions};
  std::copy_n(call.global, call.dimensions, range.global.begin());
  if (call.offset != nullptr)
    std::copy_n(call.offset, call.dimensions, range.offset.begin());
  // Some drivers take a local size of 0 as none.
  if (call.local != nullptr && std::count(call.local, call.local + call.dimensions, 0) == 0)
    std::copy_n(call.local, call.dimensions, range.local.emplace(Triple{1, 1, 1}).begin());
  return range;
}

Launch describe_launch(const LaunchCall &call, const ApplicationKernel &kernel,
                       const TwinKernel &twin, const LaunchLimits &limits) {
  auto launch = std::make_shared<LaunchInFlight>();
  launch->queue = call.queue;
  launch->in_order = (query<cl_command_queue_properties>(driver.clGetCommandQueueInfo, call.queue,
                                                         CL_QUEUE_PROPERTIES) &
                      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  if (!launch->in_order)
    launch->prerequisites.assign(call.waits, call.waits + call.wait_count);
  launch->twin = twin.twin;
  launch->kernel = twin.kernel;
  launch->range = range_of(call);
  launch->plan =
      plan_launch(twin.twin->rewrite.manifest, *twin.kernel, launch->range,
                  std::span(kernel.arguments).first(twin.kernel->parameters.size()), limits);
  launch->state.reset(new std::byte[launch->plan.state_bytes]);
  return launch;
}

void enqueue_kernel(LaunchCall call, const TwinKernel &twin, const Workspace::Prepared &prepared,
                    LaunchInFlight &launch) {
  call.kernel = twin.handle.get();
  auto index = static_cast<cl_uint>(twin.kernel->parameters.size());
  std::vector<cl_mem> buffers{prepared.table, prepared.state, nullptr, nullptr, prepared.shadow};
  buffers.resize(hidden_arguments(*twin.kernel));
  const cl_uint ticket = 1;
  for (const cl_mem &buffer : buffers) {
    const bool is_ticket = &buffer == &buffers[static_cast<unsigned>(Hidden::Ticket)];
    require(is_ticket ? driver.clSetKernelArg(call.kernel, index++, sizeof ticket, &ticket)
                      : driver.clSetKernelArg(call.kernel, index++, sizeof(void *),
                                              static_cast<const void *>(&buffer)),
            "clSetKernelArg");
  }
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
  for (const unsigned object : launch.plan.unshadowed)
    count_as_unchecked(launch,
                       fmt::format("the device has too little memory to check `{}` for races",
                                   manifest.objects.at(object).name));
  if (!launch.twin->launched.at(launch.kernel - manifest.kernels.data()).exchange(true)) {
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
  enqueue_kernel(call, twin, prepared, *launch);
  const cl_int read_status = enqueue_read(*launch, prepared.state);
  try {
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
  for (;;) {
    const Launch launch = describe_launch(call, kernel, twin, limits);
    launch->number = origin.number;
    launch->selected = origin.selected;
    launch->stack = origin.stack;
    try {
      enqueue_all(call, twin, launch, pool);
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

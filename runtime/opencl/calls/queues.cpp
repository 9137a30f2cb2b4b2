// Under a profile every queue keeps times, which an application that did not ask for them is not
// told.
#include "runtime/observers/observers.h"
#include "runtime/opencl/calls/intercept.h"

namespace kcheck {
namespace {

cl_command_queue remember(cl_command_queue handle, KnownQueues::Queue queue) {
  if (handle != nullptr) {
    const auto queues = layer().backend.queues.lock();
    queue.number = ++queues->made;
    queues->by_handle[handle] = std::move(queue);
  }
  return handle;
}

bool needs_times(cl_command_queue_properties flags) {
  return (flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0;
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties flags, cl_int *status) {
  if (needs_times(flags))
    if (auto *timed =
            driver.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status))
      return remember(timed, {.hides_times = true});
  return remember(driver.clCreateCommandQueue(context, device, flags, status), {});
}

cl_command_queue create_queue_from_list(cl_context context, cl_device_id device,
                                        const cl_queue_properties *list, cl_int *status) {
  std::vector<cl_queue_properties> given;
  std::optional<std::size_t> flags_at;
  for (const cl_queue_properties *pair = list; pair != nullptr && *pair != 0; pair += 2) {
    if (*pair == CL_QUEUE_PROPERTIES)
      flags_at = given.size() + 1;
    given.insert(given.end(), pair, pair + 2);
  }
  std::vector<cl_queue_properties> changed = given;
  if (!flags_at) {
    flags_at = changed.size() + 1;
    changed.insert(changed.end(), {CL_QUEUE_PROPERTIES, 0});
  }
  changed.push_back(0);
  if (list != nullptr)
    given.push_back(0);
  if (needs_times(changed[*flags_at])) {
    changed[*flags_at] |= CL_QUEUE_PROFILING_ENABLE;
    if (auto *timed =
            driver.clCreateCommandQueueWithProperties(context, device, changed.data(), status))
      return remember(timed, {.hides_times = true, .given = std::move(given)});
  }
  return remember(driver.clCreateCommandQueueWithProperties(context, device, list, status), {});
}

cl_int get_queue_info(cl_command_queue handle, cl_command_queue_info name, size_t room, void *out,
                      size_t *size_out) {
  const KnownQueues::Queue queue = layer().backend.known(handle);
  if (queue.hides_times && name == CL_QUEUE_PROPERTIES_ARRAY &&
      driver.clGetCommandQueueInfo(handle, name, 0, nullptr, size_out) == CL_SUCCESS) {
    return answer_query(queue.given.data(), std::span(queue.given).size_bytes(), room,
                        queue.given.empty() ? nullptr : out, size_out);
  }
  const cl_int status = driver.clGetCommandQueueInfo(handle, name, room, out, size_out);
  if (queue.hides_times && name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && out != nullptr)
    *static_cast<cl_command_queue_properties *>(out) &=
        ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  return status;
}

cl_int get_times(cl_event event, cl_profiling_info name, size_t room, void *out, size_t *size_out) {
  return layer().backend
                 .known(
                     query<cl_command_queue>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE))
                 .hides_times
             ? CL_PROFILING_INFO_NOT_AVAILABLE
             : driver.clGetEventProfilingInfo(event, name, room, out, size_out);
}

} // namespace

void intercept_queues(cl_icd_dispatch &calls) {
  if (!is_profiling(session().settings))
    return;
  calls.clCreateCommandQueue = create_queue;
  calls.clCreateCommandQueueWithProperties = create_queue_from_list;
  calls.clGetCommandQueueInfo = get_queue_info;
  calls.clGetEventProfilingInfo = get_times;
}

} // namespace kcheck

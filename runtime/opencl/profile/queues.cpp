#include "runtime/opencl/profile/queues.h"

#include "runtime/opencl/session.h"

#include <map>

namespace kcheck {
namespace {

struct Queue {
  std::uint64_t number = 0;
  bool hides_times = false;
  std::vector<cl_queue_properties> given; // With its closing 0, unless there was no list.
};

// An event may outlive the application's hold on its queue, so an entry stays until its handle is
// used again.
struct Queues {
  std::mutex mutex;
  std::map<cl_command_queue, Queue> by_handle;
  std::uint64_t made = 0;
};

cl_command_queue remember(cl_command_queue handle, Queue queue) {
  auto &queues = immortal<Queues>();
  const std::lock_guard lock(queues.mutex);
  if (handle != nullptr) {
    queue.number = ++queues.made;
    queues.by_handle[handle] = std::move(queue);
  }
  return handle;
}

Queue recall(cl_command_queue handle) {
  auto &queues = immortal<Queues>();
  const std::lock_guard lock(queues.mutex);
  const auto found = queues.by_handle.find(handle);
  return found != queues.by_handle.end() ? found->second : Queue();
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
  const Queue queue = recall(handle);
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
  return recall(query<cl_command_queue>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE))
                 .hides_times
             ? CL_PROFILING_INFO_NOT_AVAILABLE
             : driver.clGetEventProfilingInfo(event, name, room, out, size_out);
}

} // namespace

bool is_profiling() {
  const Settings &settings = session().settings;
  return settings.insight.purpose == Purpose::Profile && !settings.journal_dir.empty();
}

std::uint64_t number_of_queue(cl_command_queue queue) { return recall(queue).number; }

void intercept_queues(cl_icd_dispatch &layer) {
  if (!is_profiling())
    return;
  layer.clCreateCommandQueue = create_queue;
  layer.clCreateCommandQueueWithProperties = create_queue_from_list;
  layer.clGetCommandQueueInfo = get_queue_info;
  layer.clGetEventProfilingInfo = get_times;
}

} // namespace kcheck

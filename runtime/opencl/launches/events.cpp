// The ways, other than waiting, in which an application learns that a command has ended.
#include "runtime/opencl/launches/events.h"

#include "runtime/common/os/interrupt.h"
#include "runtime/opencl/debugger.h"
#include "runtime/opencl/immortal.h"
#include "runtime/opencl/intercept.h"
#include "runtime/opencl/launches/in_flight.h"
#include "runtime/opencl/launches/lost_contexts.h"
#include "runtime/opencl/launches/memory_objects.h"
#include "runtime/opencl/profile/stopwatch.h"

#include <mutex>
#include <set>

namespace kcheck {
namespace {

using Notify = void(CL_CALLBACK *)(cl_event, cl_int, void *);

struct OpenUserEvents {
  std::mutex mutex;
  std::set<cl_event> events;
};

thread_local bool inside_callback = false;

// One of the application's, held back until the launches that ended before it are reported.
struct Callback {
  Notify notify;
  void *data;
  cl_int awaited;
  cl_event event;
  cl_context context;   // Some drivers answer nothing about an event while they call back for it.
  OwnedEvent reference; // Once it is held back.
  cl_int status = CL_COMPLETE;
  std::uint64_t last_turn = 0;
};

void CL_CALLBACK run_callback(cl_event ended, cl_int status, void *pointer) {
  auto *const callback = static_cast<Callback *>(pointer);
  if (!callback->reference) {
    callback->status = status;
    callback->last_turn = last_watched_turn();
  }
  if (callback->awaited == CL_COMPLETE && status == CL_COMPLETE) {
    const auto unread = settle_without_waiting(ended, callback->last_turn);
    if (unread && !any_open_user_event()) {
      if (!callback->reference && driver.clRetainEvent(callback->event) == CL_SUCCESS)
        callback->reference = OwnedEvent(callback->event);
      if (driver.clSetEventCallback(unread->read_done.get(), CL_COMPLETE, run_callback, callback) ==
          CL_SUCCESS)
        return;
    }
  }
  const std::unique_ptr<Callback> last_use(callback);
  if (callback->status == CL_COMPLETE && is_lost(callback->context))
    callback->status = context_lost;
  const bool was_inside = std::exchange(inside_callback, true);
  callback->notify(callback->event, callback->status, callback->data);
  inside_callback = was_inside;
}

cl_int set_event_callback(cl_event event, cl_int awaited, Notify notify, void *data) {
  if (notify == nullptr)
    return driver.clSetEventCallback(event, awaited, notify, data);
  auto *const callback =
      new Callback{notify, data, awaited, event,
                   query<cl_context>(driver.clGetEventInfo, event, CL_EVENT_CONTEXT)};
  const cl_int status = driver.clSetEventCallback(event, awaited, run_callback, callback);
  if (status != CL_SUCCESS)
    delete callback;
  return status;
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void *out,
                      size_t *size_out) {
  const cl_int status = driver.clGetEventInfo(event, name, room, out, size_out);
  if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && out != nullptr &&
      *static_cast<const cl_int *>(out) == CL_COMPLETE) {
    catch_up();
    if (is_lost(event))
      *static_cast<cl_int *>(out) = context_lost;
  }
  return status;
}

cl_event create_user_event(cl_context context, cl_int *status) {
  cl_event event = driver.clCreateUserEvent(context, status);
  if (event != nullptr) {
    auto &open = immortal<OpenUserEvents>();
    const std::lock_guard lock(open.mutex);
    open.events.insert(event);
  }
  return event;
}

cl_int set_user_event_status(cl_event event, cl_int execution_status) {
  if (execution_status <= CL_COMPLETE) {
    auto &open = immortal<OpenUserEvents>();
    const std::lock_guard lock(open.mutex);
    open.events.erase(event);
  }
  return driver.clSetUserEventStatus(event, execution_status);
}

} // namespace

bool is_in_order(cl_command_queue queue) {
  return (query<cl_command_queue_properties>(driver.clGetCommandQueueInfo, queue,
                                             CL_QUEUE_PROPERTIES) &
          CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

bool any_open_user_event() {
  auto &open = immortal<OpenUserEvents>();
  const std::lock_guard lock(open.mutex);
  return !open.events.empty();
}

bool is_inside_callback() { return inside_callback; }

void catch_up() {
  if (inside_callback)
    return;
  settle_launches();
  collect_times();
  drop_released_objects();
  await_held_interrupt();
  trap_on_new_error();
}

void intercept_events(cl_icd_dispatch &layer) {
  layer.clSetEventCallback = set_event_callback;
  layer.clGetEventInfo = get_event_info;
  layer.clCreateUserEvent = create_user_event;
  layer.clSetUserEventStatus = set_user_event_status;
}

} // namespace kcheck

// The calls that wait for the device. None returns before the launches that ended are reported.
#include "runtime/opencl/launches/waits.h"

#include "runtime/opencl/intercept.h"
#include "runtime/opencl/launches/events.h"
#include "runtime/opencl/launches/extension_function.h"
#include "runtime/opencl/launches/in_flight.h"
#include "runtime/opencl/launches/lost_contexts.h"
#include "runtime/opencl/launches/turns.h"

#include <algorithm>
#include <tuple>

namespace kcheck {
namespace {

// What the layer does for a call apart from waiting, or else the driver's own.
cl_icd_dispatch inner{};

bool succeeded(cl_int status) { return status == CL_SUCCESS; }
bool succeeded(const void *mapped) { return mapped != nullptr; }

// A call that maps memory gives its status through its last argument.
template <typename Result, typename... Arguments>
Result fail(cl_int status, const std::tuple<Arguments...> &arguments) {
  if constexpr (std::is_pointer_v<Result>) {
    if (cl_int *wanted = std::get<cl_int *>(arguments))
      *wanted = status;
    return nullptr;
  } else {
    return status;
  }
}

// Does a blocking call's work with one that does not block.
template <auto Entry, int Blocking, typename Result, typename... Arguments>
Result enqueue_and_wait(cl_command_queue queue, std::tuple<Arguments...> arguments) {
  OwnedEvent own;
  auto &event = std::get<cl_event *>(arguments);
  event = event != nullptr ? event : own.receive();
  std::get<Blocking>(arguments) = CL_FALSE;
  const Result result = std::apply(inner.*Entry, std::tuple_cat(std::tuple(queue), arguments));
  const cl_int status = succeeded(result) ? wait_in_turn(1, event) : CL_SUCCESS;
  return succeeded(status) ? result : fail<Result>(status, arguments);
}

// `last_turn` is that of the last launch before the call.
template <typename Result, typename... Arguments>
Result after_blocking(Result result, cl_command_queue queue, std::uint64_t last_turn,
                      const std::tuple<Arguments...> &arguments) {
  if (succeeded(result) && !is_inside_callback())
    settle_queue(queue, last_turn, false);
  catch_up();
  if (!succeeded(result) || !is_lost(queue))
    return result;
  // A call that fails gives no event.
  if (cl_event *event = std::get<cl_event *>(arguments))
    driver.clReleaseEvent(std::exchange(*event, nullptr));
  return fail<Result>(context_lost, arguments);
}

// `Blocking` is the position, after the queue, of the cl_bool that says whether the call blocks.
template <auto Entry, int Blocking, typename Result, typename... Arguments>
Result transfer(cl_command_queue queue, Arguments... arguments) {
  if (std::get<Blocking>(std::tie(arguments...)) == CL_FALSE)
    return (inner.*Entry)(queue, arguments...);
  const std::uint64_t last_turn = last_watched_turn();
  const Result result = [&] {
    const TurnToWait turn;
    return turn ? (inner.*Entry)(queue, arguments...)
                : enqueue_and_wait<Entry, Blocking, Result>(queue, std::tuple(arguments...));
  }();
  return after_blocking(result, queue, last_turn, std::tuple(arguments...));
}

cl_int finish(cl_command_queue queue) {
  const std::uint64_t last_turn = last_watched_turn();
  const cl_int status = finish_in_turn(queue);
  if (succeeded(status) && !is_inside_callback())
    settle_queue(queue, last_turn, true);
  catch_up();
  return succeeded(status) && is_lost(queue) ? context_lost : status;
}

cl_int wait_for_events(cl_uint count, const cl_event *events) {
  const cl_int status = wait_in_turn(count, events);
  catch_up();
  if (succeeded(status) &&
      std::any_of(events, events + count, [](cl_event event) { return is_lost(event); }))
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  return status;
}

template <auto Entry, int Blocking>
void intercept(cl_icd_dispatch &layer) {
  inner.*Entry = layer.*Entry != nullptr ? layer.*Entry : driver.*Entry;
  layer.*Entry = transfer<Entry, Blocking>;
}

} // namespace

cl_int copy_unified_memory(cl_command_queue queue, cl_bool blocks, void *to, const void *from,
                           size_t size, cl_uint wait_count, const cl_event *waits,
                           cl_event *event) {
  const auto copy = extension_function<decltype(&copy_unified_memory)>(device_of(queue),
                                                                       copy_unified_memory_name);
  if (copy == nullptr)
    return CL_INVALID_COMMAND_QUEUE;
  const std::uint64_t last_turn = last_watched_turn();
  const cl_int status = copy(queue, blocks, to, from, size, wait_count, waits, event);
  return blocks == CL_FALSE ? status : after_blocking(status, queue, last_turn, std::tuple(event));
}

void intercept_waits(cl_icd_dispatch &layer) {
  using Table = cl_icd_dispatch;
  layer.clFinish = finish;
  layer.clWaitForEvents = wait_for_events;
  intercept<&Table::clEnqueueReadBuffer, 1>(layer);
  intercept<&Table::clEnqueueReadBufferRect, 1>(layer);
  intercept<&Table::clEnqueueReadImage, 1>(layer);
  intercept<&Table::clEnqueueWriteBuffer, 1>(layer);
  intercept<&Table::clEnqueueWriteBufferRect, 1>(layer);
  intercept<&Table::clEnqueueWriteImage, 1>(layer);
  intercept<&Table::clEnqueueMapBuffer, 1>(layer);
  intercept<&Table::clEnqueueMapImage, 1>(layer);
  intercept<&Table::clEnqueueSVMMap, 0>(layer);
  intercept<&Table::clEnqueueSVMMemcpy, 0>(layer);
}

} // namespace kcheck

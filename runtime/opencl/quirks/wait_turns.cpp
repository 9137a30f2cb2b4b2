#include "runtime/opencl/quirks/wait_turns.h"

#include <chrono>
#include <span>
#include <thread>

namespace kcheck {

cl_int WaitTurns::wait_for_one(cl_event event) {
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(100))) {
    if (const Turn turn(*this); turn)
      return driver.clWaitForEvents(1, &event);
    cl_int status = CL_COMPLETE;
    if (driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                              nullptr) != CL_SUCCESS)
      return CL_INVALID_EVENT;
    if (status <= CL_COMPLETE)
      return status == CL_COMPLETE ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
}

WaitTurns::Turn::Turn(WaitTurns &turns)
    : turns_(turns), is_needed_(turns.has_begun_),
      is_taken_(is_needed_ && !turns.someone_waits_.exchange(true)) {}

WaitTurns::Turn::~Turn() {
  if (is_taken_)
    turns_.someone_waits_ = false;
}

cl_int WaitTurns::wait(cl_uint count, const cl_event *events) {
  if (const Turn turn(*this); turn || count == 0 || events == nullptr)
    return driver.clWaitForEvents(count, events);
  for (cl_event event : std::span(events, count))
    if (auto *queue = query<cl_command_queue>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE))
      driver.clFlush(queue);
  cl_int result = CL_SUCCESS;
  for (cl_event event : std::span(events, count))
    result = std::min(result, wait_for_one(event));
  return result;
}

cl_int WaitTurns::finish(cl_command_queue queue) {
  if (const Turn turn(*this); turn)
    return driver.clFinish(queue);
  cl_event marker = nullptr;
  const cl_int status = driver.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker);
  if (const auto reference = own(marker); status == CL_SUCCESS)
    wait(1, &marker); // To clFinish, a command that failed is no error.
  return status;
}

} // namespace kcheck

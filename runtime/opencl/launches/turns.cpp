#include "runtime/opencl/launches/turns.h"

#include <atomic>
#include <chrono>
#include <span>
#include <thread>

namespace kcheck {
namespace {

std::atomic<bool> takes_turns = false;
std::atomic<bool> someone_waits = false;

cl_int wait_for_one(cl_event event) {
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(100))) {
    if (const TurnToWait turn; turn)
      return driver.clWaitForEvents(1, &event);
    cl_int status = CL_COMPLETE;
    if (driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                              nullptr) != CL_SUCCESS)
      return CL_INVALID_EVENT;
    if (status <= CL_COMPLETE)
      return status == CL_COMPLETE ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
}

} // namespace

void note_out_of_order_queue_on(cl_device_id device) {
  auto *const platform = query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  if (query<cl_device_type>(driver.clGetDeviceInfo, device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU &&
      query_text(driver.clGetPlatformInfo, platform, CL_PLATFORM_NAME).starts_with("Intel"))
    takes_turns = true;
}

TurnToWait::TurnToWait()
    : is_needed_(takes_turns), is_taken_(is_needed_ && !someone_waits.exchange(true)) {}

TurnToWait::~TurnToWait() {
  if (is_taken_)
    someone_waits = false;
}

cl_int wait_in_turn(cl_uint count, const cl_event *events) {
  if (const TurnToWait turn; turn || count == 0 || events == nullptr)
    return driver.clWaitForEvents(count, events);
  for (cl_event event : std::span(events, count))
    if (auto *queue = query<cl_command_queue>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE))
      driver.clFlush(queue);
  cl_int result = CL_SUCCESS;
  for (cl_event event : std::span(events, count))
    result = std::min(result, wait_for_one(event));
  return result;
}

cl_int finish_in_turn(cl_command_queue queue) {
  if (const TurnToWait turn; turn)
    return driver.clFinish(queue);
  OwnedEvent marker;
  const cl_int status = driver.clEnqueueMarkerWithWaitList(queue, 0, nullptr, marker.receive());
  if (status == CL_SUCCESS)
    wait_in_turn(1, marker.receive()); // To clFinish, a command that failed is no error.
  return status;
}

} // namespace kcheck

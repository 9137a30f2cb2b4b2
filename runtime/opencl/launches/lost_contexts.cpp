#include "runtime/opencl/launches/lost_contexts.h"

#include "runtime/opencl/immortal.h"

#include <atomic>
#include <mutex>
#include <set>

namespace kcheck {
namespace {

struct LostContexts {
  std::mutex mutex;
  std::set<cl_context> contexts;
};

std::atomic<bool> any_is_lost = false;

} // namespace

void lose_context(cl_context context) {
  auto &lost = immortal<LostContexts>();
  std::unique_lock lock(lost.mutex);
  const bool is_new = lost.contexts.insert(context).second;
  any_is_lost = true;
  lock.unlock();
  // It is never released, so that the driver cannot give its handle to a new context.
  if (is_new)
    driver.clRetainContext(context);
}

bool is_lost(cl_context context) {
  if (!any_is_lost)
    return false;
  auto &lost = immortal<LostContexts>();
  const std::lock_guard lock(lost.mutex);
  return lost.contexts.contains(context);
}

bool is_lost(cl_command_queue queue) {
  return any_is_lost &&
         is_lost(query<cl_context>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT));
}

bool is_lost(cl_event event) {
  return any_is_lost &&
         is_lost(query<cl_context>(driver.clGetEventInfo, event, CL_EVENT_CONTEXT)) &&
         query<cl_command_type>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_TYPE) !=
             CL_COMMAND_USER;
}

} // namespace kcheck

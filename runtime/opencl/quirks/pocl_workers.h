// Gives workers with small stacks (see DeviceQuirks) larger ones, before they have any work.
#pragma once

#include "runtime/opencl/driver.h"

#include <mutex>

namespace kcheck {

class PoclWorkers {
public:
  // Call it before the driver can be given work. `wanted` is null where that may be any platform.
  void settle(cl_platform_id wanted);
  // If PoCL has started by now, it may have work that kcheck has not seen, and is left as it is.
  void leave_alone_if_running();

private:
  std::recursive_mutex mutex_; // PoCL's start can call the loader again, through hwloc.
  bool are_settled_ = false;
};

} // namespace kcheck

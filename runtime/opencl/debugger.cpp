#include "runtime/opencl/debugger.h"

#include "runtime/opencl/session.h"

#include <csignal>

namespace kcheck {

bool traps_into_debugger() {
  if (!session().settings.trap)
    return false;
  const auto status = try_read_file("/proc/self/status");
  return status && status->find("TracerPid:\t0\n") == std::string::npos;
}

void trap_on_new_error() {
  if (session().settings.trap && session().reporter.take_new_error() && traps_into_debugger())
    std::raise(SIGTRAP);
}

} // namespace kcheck

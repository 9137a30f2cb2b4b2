// Runs the host, the child in which drivers are loaded, and speaks for it if it hangs or crashes.
#pragma once

#include "tool/supervise/monitor.h"

namespace kcheck {

struct HostOutcome {
  bool failed = false;    // The reason has been shown.
  int interrupted_by = 0; // A signal.

  // As a shell gives it, where the outcome decides it.
  [[nodiscard]] std::optional<int> exit_status() const;
};

HostOutcome run_host(const Invocation &invocation, const std::string &operand, Monitor &monitor);

} // namespace kcheck

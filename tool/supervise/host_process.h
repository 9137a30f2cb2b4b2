// Runs the host, the child in which drivers are loaded, and reports it if it hangs or crashes.
#pragma once

#include "tool/supervise/monitor.h"

namespace kcheck {

// The result is the signal that interrupted the command, if one did.
std::optional<int> run_host(const Invocation &invocation, const std::string &operand,
                            Monitor &monitor);

} // namespace kcheck

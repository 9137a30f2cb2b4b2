// The part of the checks that needs no device.
#pragma once

#include "runtime/common/report/event.h"
#include "tool/cli/option_table.h"

namespace kcheck {

// Rewrites a file with Clang's idea of the device. Throws Failure if it cannot.
RewriteResult rewrite_without_device(const std::string &path, const Invocation &invocation);

// The findings and the unchecked sites that are known of the selected kernels before any launch.
std::vector<Event> inspect_program(const Manifest &manifest, const Settings &settings);

} // namespace kcheck

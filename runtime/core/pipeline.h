#pragma once

#include "runtime/core/session.h"

namespace kcheck {

// Runs the application's launch in the cheapest form that checks it, or else unchecked, and
// accounts for it either way. The call's range has at least one work-item.
api::Status launch_kernel(Session &session, const LaunchCall &call, ApplicationKernel &kernel);

} // namespace kcheck

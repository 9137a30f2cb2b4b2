#pragma once

#include "runtime/profile/tallies.h"
#include "runtime/settings/settings.h"
#include "runtime/trace/trace.h"

namespace kcheck {

// Adds one launch's counts, and what its sampled groups would do on the modelled device. `kernel`
// is one of the manifest's.
void add_trace(const Trace &trace, const Manifest &manifest, const Kernel &kernel,
               const DeviceModel &model, const Tallies &tallies);

} // namespace kcheck

#pragma once

#include "runtime/common/settings/settings.h"
#include "runtime/decode/trace.h"
#include "runtime/observers/profile/tallies.h"

namespace kcheck {

// Adds one launch's counts, and what its sampled groups would do on the modelled device. `kernel`
// is one of the manifest's.
void add_trace(const Trace &trace, const Manifest &manifest, const Kernel &kernel,
               const DeviceModel &model, const Tallies &tallies);

} // namespace kcheck

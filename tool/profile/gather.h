// The command's end of what profiled processes leave in their folder.
#pragma once

#include "tool/report/collector.h"

namespace kcheck {

// Neither does anything for a command other than `kcheck profile`.
void prepare_profile(const Invocation &invocation, const std::filesystem::path &folder);
// Also writes the timeline.
void gather_profile(const Invocation &invocation, const std::filesystem::path &folder,
                    Collector &collector);

} // namespace kcheck

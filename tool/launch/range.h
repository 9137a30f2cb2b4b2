// `global=`, `local=` and `global-offset=` in a launch line.
#pragma once

#include "runtime/plan/plan.h"
#include "tool/launch/syntax.h"

namespace kcheck {

bool names_range(std::string_view name);

// Without `local=`, a kernel that requires a work-group size gets it. Throws LineError.
LaunchRange read_range(const LaunchLine &line, const Kernel &kernel);

// "64,64"
std::string show_sizes(const Triple &sizes, unsigned dimensions);

inline std::uint64_t volume(const Triple &sizes) { return sizes[0] * sizes[1] * sizes[2]; }

} // namespace kcheck

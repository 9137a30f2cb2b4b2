// Picks a launch for a kernel that has no launch line.
#pragma once

#include "runtime/common/model/manifest.h"

namespace kcheck {

// The text of a launch line that an ordinary, correct kernel survives: two work-groups along each
// axis, arguments that look like sizes equal to the global size, and buffers with room to spare.
std::string guess_launch(const Manifest &manifest, const Kernel &kernel,
                         std::uint64_t largest_group);

} // namespace kcheck

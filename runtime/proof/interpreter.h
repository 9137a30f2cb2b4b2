// Runs a kernel's sketch for the work-items of a box's groups.
#pragma once

#include "runtime/proof/ledger.h"

namespace kcheck::proof {

// Where `group_size` is none, each work-item counts as a group, and the kernel must not ask about
// groups. `room` is how many more boxes there may be. Throws Split or GiveUp.
void run_box(Case &launch, const Box &box, const std::optional<Triple> &group_size,
             std::int64_t room, std::vector<Traffic> &traffic);

} // namespace kcheck::proof

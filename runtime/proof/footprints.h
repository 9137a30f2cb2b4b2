// Whether different work-groups access disjoint parts of a buffer.
#pragma once

#include "runtime/proof/case.h"

namespace kcheck::proof {

// Half-open, in bytes.
struct Stretch {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

using Stretches = std::vector<Stretch>;

// What a box's first group touches with accesses that all move by `steps` from group to group.
struct Footprint {
  Box box;
  PerDimension steps{};
  Stretches writes;
  Stretches reads;

  void add(Stretch stretch, bool is_write);
};

// All that is written, if no footprint of any group writes what another touches.
std::optional<Stretches> written_apart(Case &launch, std::vector<Footprint> footprints);

} // namespace kcheck::proof

// What one access by the lanes of a warp costs on the modelled device. Every object is taken to
// start at bank 0, or at the start of a segment.
#pragma once

#include "runtime/common/model/manifest.h"
#include "runtime/common/settings/settings.h"
#include "runtime/observers/profile/tallies.h"

namespace kcheck {

struct LaneAccess {
  unsigned lane = 0;
  unsigned object = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

// Neither takes an empty request. Its lanes are in rising order.
AccessCost bank_cost(std::span<const LaneAccess> request, AccessKind kind,
                     const DeviceModel &model);
AccessCost segment_cost(std::span<const LaneAccess> request, const DeviceModel &model);

} // namespace kcheck

// What would order two accesses that race.
#pragma once

#include "runtime/findings/context.h"
#include "runtime/findings/hand_off.h"

namespace kcheck {

struct Advice {
  std::vector<Note> notes;
  std::optional<BarrierGap> gap; // Where a barrier is the whole remedy.
};

// `passed_barrier` is the site of one that stood between them without the fence, or 0.
Advice advise(const LaunchContext &launch, const AccessPair &pair, std::uint64_t passed_barrier);

// "line 12", or "other.h:12" where that is not the file of `from`.
std::string name_line(const Site &site, const Site &from);

} // namespace kcheck

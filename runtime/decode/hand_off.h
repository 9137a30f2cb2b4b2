// Whether atomics and fences might order two accesses that no barrier does.
#pragma once

#include "runtime/decode/context.h"

namespace kcheck {

struct AccessPair {
  unsigned earlier = 0; // Sites, as the device saw them happen.
  unsigned later = 0;
  Space space = Space::Global;
  bool same_group = false;
  bool same_sub_group = false; // Only known in a kernel with sub-group barriers.
};

bool is_atomic(const Site &site);
// A site that lists no objects may touch any.
bool may_touch(const Site &site, unsigned object);
bool fences(const Site &site, Space space);

// True where the earlier access can be followed by a fence and an atomic update, and the later
// one may wait for an atomic whose result can come from that update: a lock, or a last ticket.
bool may_hand_off(const LaunchContext &launch, const AccessPair &pair);

} // namespace kcheck

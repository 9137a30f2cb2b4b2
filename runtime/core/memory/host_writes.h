// The commands with which the host writes buffers. Where a buffer's initialisation shadow has a
// map, each is preceded by a like command on the map, so whatever waits for the one has waited for
// the other.
#pragma once

#include "runtime/core/memory/allocations.h"

namespace kcheck {

// A block of an allocation. Unless it has a shadow, there is nothing to note.
struct ShadowedBlock {
  ShadowedBlock() = default;
  // It has no shadow if it lies outside its buffer, since the driver refuses that.
  ShadowedBlock(const ShadowedBuffer &buffer, const Block &in_buffer);

  std::shared_ptr<InitShadow> shadow;
  Block block;
};

// Takes note of a write to `to`, or of a copy to there from `from`. Returns the event that the
// application's command must wait for, if there is one.
Owned<api::Event> note_host_write(const QueueInfo &queue, Waits waits, const ShadowedBlock &to,
                                  const ShadowedBlock &from = {});

} // namespace kcheck

// Async copies that are used before their wait, or never waited for.
#pragma once

#include "runtime/decode/fault_map.h"

namespace kcheck {

// Takes out the records about such copies, with the races that say the same, and gives their
// drafts.
std::vector<Draft> take_pending_copies(const LaunchContext &launch, std::vector<kc_record> &records,
                                       const FaultMaps &maps);

// For a KC_COPY_UNAWAITED record that names an access. Nothing if it makes no sense.
std::optional<Draft> draft_race_with_copy(const LaunchContext &launch, const kc_record &record,
                                          std::vector<Note> advice);

} // namespace kcheck

#pragma once

#include "runtime/observers/recording/recording.h"

namespace kcheck {

// The linear local id of a work-item, if it is in the recorded group.
std::optional<std::uint32_t> local_id_of(const Recording &recording, const WorkItem &item);

// Ties the group's Finding events to the recording's findings, and drops those that belong to none.
// A work-item that a finding names gets an event even if the device left none: only one side of a
// race notices it, and a trace may be cut before a loop's cap.
void place_findings(Recording &recording);

} // namespace kcheck

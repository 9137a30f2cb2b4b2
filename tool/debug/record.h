#pragma once

#include "runtime/observers/recording/recording.h"
#include "tool/cli/option_table.h"

namespace kcheck {

struct Recorded {
  std::optional<Recording> recording; // None if the run failed; it has said why.
  int status = 0;                     // As for `kcheck FILE` or `kcheck run`.
};

// Opens the recording that the invocation names. Or else runs its file or its application to the
// end, with the usual report, and keeps the recording where --save says. Throws Failure.
Recorded obtain_recording(const Invocation &given);

} // namespace kcheck

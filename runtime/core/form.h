// Picks the cheapest form of a kernel in which one launch is still wholly checked.
#pragma once

#include "runtime/core/session.h"

namespace kcheck {

struct LaunchProof {
  LaunchKind kind; // It has no proof where none was found, or none was worth seeking.
  std::vector<BufferState> states; // By binding, as this launch finds the buffers.
  Proven proven;                   // What holds, given those.
};

LaunchProof prove(const Session &session, const Launch &launch);

// It may build the form. It also takes note of the writes for which that form sets no shadow.
Form choose_form(const Session &session, const Launch &launch, const LaunchProof &proof);

// Times a long launch, so that the next of its kind can run without listening for a stop. Null
// where the time would tell nothing.
ResultsCallback time_for_next_proof(const Session &session, const Launch &launch,
                                    const LaunchProof &proof);

} // namespace kcheck

// Finds the plain reads that only seed a compare-and-swap loop:
//
//   uint seen = *place, guess;
//   do
//     seen = atomic_cmpxchg(place, guess = seen, guess + 1);
//   while (seen != guess);
//
// A stale value costs such a loop one more round, so the read is in no race with the atomics.
#pragma once

#include "passes/opencl/analysis/uses.h"

namespace kcheck::passes {

// Sets Site::acts_as_atomic on them. Returns the compare-and-swaps whose guess is any earlier read
// of their own object, an atomic one included.
llvm::DenseSet<const Site *> find_guesses(UseIndex &index);

} // namespace kcheck::passes

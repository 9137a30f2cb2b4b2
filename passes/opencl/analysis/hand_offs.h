// Finds the accesses that may wait for what an atomic reads, as under a lock or behind a flag.
//
// An access may wait if the value decides whether it runs or where it goes, or if it follows a loop
// that repeats the atomic until the value changes. A counter is weaker evidence. It has its first
// value from the start, so only a test for a later one shows that another work-item has run; and
// values that go into addresses only distribute the work.
#pragma once

#include "passes/opencl/analysis/uses.h"

namespace kcheck::passes {

// Fills in Site::dependents and Function::blocks. `seeded` is what find_guesses() returns.
void find_hand_offs(UseIndex &index, const llvm::DenseSet<const Site *> &seeded);

} // namespace kcheck::passes

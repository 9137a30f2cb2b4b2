// What a report can say of a loop that was cut.
#pragma once

#include "passes/opencl/analysis/loop_state.h"
#include "passes/opencl/analysis/termination.h"

namespace kcheck::passes {

// Fills in the loop's site. Returns the variables whose values are worth showing, all of which are
// in scope where the loop is tested. Its state comes first.
std::vector<const clang::VarDecl *> account_for_loop(Program &program, const Function &function,
                                                     const Loop &loop,
                                                     const Termination &termination,
                                                     const LoopState &state);

} // namespace kcheck::passes

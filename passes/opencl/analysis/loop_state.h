// Finds the variables that decide whether a loop goes on. If they come back to earlier values, and
// nothing else that the decision reads can change, the loop never ends.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

using LoopState = std::vector<const clang::VarDecl *>;

// None if the exit depends on anything else, such as memory that may be written meanwhile. The list
// is empty if the exit depends on nothing that changes.
std::optional<LoopState> find_loop_state(Program &program, Function &function, const Loop &loop);

// Whether the variable is a work-item's own integer or float, whose bits the device can record.
bool is_number(const clang::VarDecl &variable);

} // namespace kcheck::passes

#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Leaves the program one entry, and tells the checks what they can do without.
void leave_out_proven(Program &program, const Proven &proven);

} // namespace kcheck::passes

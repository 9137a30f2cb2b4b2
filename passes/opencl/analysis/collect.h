#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Walks a function's body in the order that it runs, and fills in its sites and all that refers to
// them. Code that never runs, such as the operand of `sizeof`, is passed over. A construct that
// kcheck does not know becomes a site that reports it as unchecked.
void collect_sites(Program &program, Function &function);

} // namespace kcheck::passes

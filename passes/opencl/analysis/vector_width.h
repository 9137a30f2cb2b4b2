// Intel's CPU compiler spends most of a build on running work-items side by side in vectors. It can
// be told not to, but that changes the size of sub-groups and the rounding of some arithmetic.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Leaves out what the function calls.
bool may_depend_on_vector_width(const clang::FunctionDecl &function);

} // namespace kcheck::passes

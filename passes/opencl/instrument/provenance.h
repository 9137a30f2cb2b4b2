#pragma once

#include "passes/opencl/analysis/pointers.h"

namespace kcheck::passes {

// Makes the object that a pointer came from travel beside it, in companion variables and hidden
// parameters, and gives every access the expression for its origin. Bounds and races build on it.
void track_origins(Program &program, const Escapes &escapes);

// The expression for a variable's own origin. Not for one in local memory.
std::string variable_origin(Program &program, Source &source, const clang::VarDecl &variable);

} // namespace kcheck::passes

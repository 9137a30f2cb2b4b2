#pragma once

#include "passes/opencl/analysis/pointers.h"

namespace kcheck::passes {

// A pointer's provenance is the object that it came from. This makes it travel beside the pointer,
// in companion variables and hidden parameters, and gives every access the expression for it.
void track_provenance(Program &program, const Escapes &escapes);

// The expression for a variable's own provenance. Not for one in local memory.
std::string variable_provenance(Program &program, Source &source, const clang::VarDecl &variable);

} // namespace kcheck::passes

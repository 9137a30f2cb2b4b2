#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Finds the functions of the program's sources, their sites and their calls, and numbers the
// sites. Throws Unsupported for recursion, and for a kernel with more sites than a note can name.
void find_functions(Program &program);

// Makes an entry for each kernel, with its parameters and bindings. Objects must be known by now.
void find_entries(Program &program);

// The variables in local memory that `function` and its callees declare.
std::vector<unsigned> local_objects(Program &program, const Function &function);

} // namespace kcheck::passes

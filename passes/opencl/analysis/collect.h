#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Walks a function's body in the order that it runs, and fills in its sites and all that refers to
// them. Code that never runs, such as the operand of `sizeof`, is passed over.
void collect_sites(Program &program, Function &function);

// The children of `node` that are evaluated when it is.
llvm::SmallVector<const clang::Stmt *, 4> evaluated_children(const clang::Stmt &node);

} // namespace kcheck::passes

// Gives the passes one node for each thing that Clang has several for.
#pragma once

#include "passes/opencl/frontend/clang_ast.h"

namespace kcheck::passes {

// The passes know a read by its conversion from an lvalue, which Clang leaves out of the argument
// of `to_global` and its kin, so this adds it. `__atomic_load_n` and its kin become calls,
// `__builtin_bit_cast` becomes `as_type`, and the `__real__` of a real number becomes parentheses.
void regularise_bodies(clang::ASTContext &ast);

} // namespace kcheck::passes

// The passes know a read by its conversion from an lvalue, and a built-in by its call.
#pragma once

#include "passes/opencl/frontend/clang_ast.h"

namespace kcheck::passes {

// Clang leaves that conversion out of the argument of `to_global` and its kin, and gives
// `__atomic_load_n` and its kin a node of their own. This makes ordinary calls of both.
void regularise_calls(clang::ASTContext &ast);

} // namespace kcheck::passes

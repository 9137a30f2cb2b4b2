// The passes know a read by its conversion from an lvalue.
#pragma once

#include "passes/clang_ast.h"

namespace kcheck::passes {

// Clang leaves that conversion out of the argument of `to_global` and its kin.
void add_missing_conversions(clang::ASTContext &ast);

} // namespace kcheck::passes

#pragma once

#include "passes/opencl/frontend/clang_ast.h"

namespace kcheck::passes {

// Says how running `node` could change what the kernel does; empty if it cannot.
std::string side_effect_in(const clang::Stmt &node, const clang::ASTContext &ast);

} // namespace kcheck::passes

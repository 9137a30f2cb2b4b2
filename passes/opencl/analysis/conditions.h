// What can be read off a condition's text.
#pragma once

#include "passes/opencl/frontend/clang_ast.h"

namespace kcheck::passes {

struct Operands {
  llvm::SmallVector<const clang::VarDecl *, 4> variables; // Not those that only form an address.
  bool has_others = false; // It also reads memory or calls a function that may change its answer.
};

Operands operands_of(const clang::Expr &expression);

// As `unsigned_value >= 0` or `uchar_value < 256`: the operand's type decides it.
bool always_holds(const clang::Expr &condition, const clang::ASTContext &ast);

} // namespace kcheck::passes

// The syntax that kcheck understands, and the one way to walk it.
#pragma once

#include "passes/opencl/frontend/clang_ast.h"

namespace kcheck::passes {

using Nodes = llvm::SmallVector<const clang::Stmt *, 4>;

// The name of the construct, if its class, cast kind or operator is missing from the tables in
// syntax.cpp; else empty. Such a node must be reported as unchecked.
std::string unknown_construct(const clang::Stmt &node);

// The children that run when `node` does, in that order, and those that never run.
Nodes evaluated_children(const clang::Stmt &node);
Nodes unevaluated_children(const clang::Stmt &node);

// Clang wraps nearly every read in a conversion. The operand of `as_float` is an exception.
bool reads_without_conversion(const clang::Stmt &parent, const clang::Stmt &child);

// `root` and the nodes under it, each ahead of its children. The walk stays out of the children of
// a node that `is_leaf` accepts.
using NodeTest = llvm::function_ref<bool(const clang::Stmt *)>;
Nodes evaluated_nodes(const clang::Stmt &root, NodeTest is_leaf = {});
// The same, with those that never run, such as the operand of `sizeof`.
Nodes written_nodes(const clang::Stmt &root, NodeTest is_leaf = {});

inline bool is_loop(const clang::Stmt &node) {
  return isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(node);
}

inline bool is_jump(const clang::Stmt &node) {
  return isa<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>(node);
}

const clang::Stmt &without_hints(const clang::Stmt &node);  // Attributes and loop hints.
const clang::Stmt &without_labels(const clang::Stmt &node); // And without hints.

// Each of these gives null or nothing for a node of another kind.
const clang::Expr *tested_by(const clang::Stmt &node);    // The condition of a branch or a loop.
Nodes bodies_of(const clang::Stmt &node);                 // Of an `if`, a `switch` or a loop.
const clang::Stmt *start_of(const clang::Stmt &node);     // The first clause of a `for`.
const clang::Expr *increment_of(const clang::Stmt &node); // The third.
const clang::Expr *result_of(const clang::Stmt &node); // The last part of a statement expression.
llvm::SmallVector<const clang::VarDecl *, 2> variables_declared_by(const clang::Stmt &node);

// The children of a loop that run in each iteration.
Nodes repeated_parts(const clang::Stmt &loop);

// The last statement of a block that has any; else `node` itself.
const clang::Stmt &last_in(const clang::Stmt &node);

} // namespace kcheck::passes

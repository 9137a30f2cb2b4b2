// How statements lie inside one another.
#pragma once

#include "passes/opencl/frontend/clang_ast.h"

namespace kcheck::passes {

inline bool is_loop(const clang::Stmt &node) {
  return isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(node);
}

// Also without attributes and loop hints.
inline const clang::Stmt &without_labels(const clang::Stmt &node) {
  if (const auto *label = dyn_cast<clang::SwitchCase>(&node))
    return without_labels(*label->getSubStmt());
  if (const auto *label = dyn_cast<clang::LabelStmt>(&node))
    return without_labels(*label->getSubStmt());
  if (const auto *hinted = dyn_cast<clang::AttributedStmt>(&node))
    return without_labels(*hinted->getSubStmt());
  return node; // NOLINT(bugprone-return-const-ref-from-parameter): the tree outlives the call.
}

// Of an `if`, a `switch` or a loop.
inline llvm::SmallVector<const clang::Stmt *, 2> bodies_of(const clang::Stmt &node) {
  if (const auto *choice = dyn_cast<clang::IfStmt>(&node); choice && choice->getElse())
    return {choice->getThen(), choice->getElse()};
  if (const auto *choice = dyn_cast<clang::IfStmt>(&node))
    return {choice->getThen()};
  if (const auto *choice = dyn_cast<clang::SwitchStmt>(&node))
    return {choice->getBody()};
  if (const auto *loop = dyn_cast<clang::ForStmt>(&node))
    return {loop->getBody()};
  if (const auto *loop = dyn_cast<clang::WhileStmt>(&node))
    return {loop->getBody()};
  if (const auto *loop = dyn_cast<clang::DoStmt>(&node))
    return {loop->getBody()};
  return {};
}

} // namespace kcheck::passes

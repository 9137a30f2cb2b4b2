// The convergent statements of a function: those that a whole group must run together.
#pragma once

#include "passes/opencl/analysis/uniformity.h"

namespace kcheck::passes {

struct Convergence {
  // Barriers, async copies, work-group functions, and calls of functions that have any.
  std::vector<const clang::CallExpr *> calls;
  // Every node that contains one of those, or a label at which a work-item can become active again.
  llvm::DenseSet<const clang::Stmt *> nodes;
  // The labels that a jump across such a node leads to, each with all of its gotos.
  llvm::DenseMap<const clang::LabelStmt *, std::vector<const clang::GotoStmt *>> labels;
  bool enters_loop = false; // A jump to such a label leads into a loop from outside.
};

Convergence find_convergence(const Program &program, const Function &function);

// Which of the body's statements is the first after which only part of a group may reach
// a convergent call.
std::optional<std::size_t> first_divergent(const Function &function, const Convergence &convergence,
                                           const Variation &variation);

} // namespace kcheck::passes

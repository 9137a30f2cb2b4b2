// The statements of a function that a group must go through together.
#pragma once

#include "passes/opencl/analysis/uniformity.h"

namespace kcheck::passes {

struct Meetings {
  // Barriers, async copies, work-group functions, and calls of functions that have any.
  std::vector<const clang::CallExpr *> calls;
  // All that holds one of those, or a label at which a work-item can come back.
  llvm::DenseSet<const clang::Stmt *> holders;
  // The labels that a jump across a holder leads to, each with all of its gotos.
  llvm::DenseMap<const clang::LabelStmt *, std::vector<const clang::GotoStmt *>> labels;
  bool enters_loop = false; // A jump to a holder leads into a loop from outside.
};

Meetings find_meetings(const Program &program, const Function &function);

// Which of the body's statements is the first that may keep part of a group from a meeting.
std::optional<std::size_t> first_parting(const Function &function, const Meetings &meetings,
                                         const Variation &variation);

} // namespace kcheck::passes

#include "passes/opencl/analysis/convergence.h"

namespace kcheck::passes {
namespace {

bool is_copy(const Operation &operation) { return operation.builtin == Builtin::Kind::Copy; }

bool has_meeting(const Function &function) {
  return !function.barriers.empty() || llvm::any_of(function.operations, is_copy);
}

class Marker {
public:
  Marker(const Function &function, Meetings &meetings)
      : function_(function), parents_(function.parents()), meetings_(meetings) {}

  void mark(const clang::Stmt *node) {
    for (; node != nullptr && meetings_.holders.insert(node).second;
         node = parents_.getParent(node))
      if (const auto *choice = dyn_cast<clang::SwitchStmt>(node))
        for (const clang::SwitchCase *label = choice->getSwitchCaseList(); label != nullptr;
             label = label->getNextSwitchCase()) {
          note_loops_entered(*choice, *label);
          mark(label);
        }
  }

  void mark_labels() {
    llvm::DenseMap<const clang::LabelStmt *, std::vector<const clang::GotoStmt *>> jumps;
    for (const clang::GotoStmt *jump : function_.forward_gotos)
      jumps[jump->getLabel()->getStmt()].push_back(jump);
    for (const Loop &loop : function_.loops)
      if (const auto *jump = dyn_cast<clang::GotoStmt>(loop.statement))
        jumps[jump->getLabel()->getStmt()].push_back(jump);
    // One label that becomes a holder can put another's goto across a holder.
    for (bool has_grown = true; std::exchange(has_grown, false);)
      for (const auto &[label, gotos] : jumps) {
        const clang::LabelStmt *target = label;
        if (meetings_.labels.contains(label) ||
            llvm::none_of(gotos, [&](const auto *jump) { return crosses_holder(*jump, *target); }))
          continue;
        for (const clang::GotoStmt *jump : gotos)
          note_loops_entered(*jump, *label);
        meetings_.labels[label] = gotos;
        mark(label);
        has_grown = true;
      }
  }

private:
  // From the node itself outwards.
  [[nodiscard]] std::vector<const clang::Stmt *> ancestors(const clang::Stmt &node) const {
    std::vector<const clang::Stmt *> all;
    for (const clang::Stmt *next = &node; next != nullptr; next = parents_.getParent(next))
      all.push_back(next);
    return all;
  }

  [[nodiscard]] bool crosses_holder(const clang::Stmt &jump, const clang::Stmt &label) const {
    const auto from = ancestors(jump);
    const auto to = ancestors(label);
    const auto [one, other] = std::mismatch(from.rbegin(), from.rend(), to.rbegin(), to.rend());
    const clang::Stmt *shared = *std::prev(one);
    if (!meetings_.holders.contains(shared))
      return false;
    if (!isa<clang::CompoundStmt>(shared))
      return true;
    const std::array ends{*one, *other};
    bool is_between = false;
    for (const clang::Stmt *child : shared->children()) {
      const bool is_end = llvm::is_contained(ends, child);
      if ((is_between || is_end) && meetings_.holders.contains(child))
        return true;
      is_between ^= is_end;
    }
    return false;
  }

  void note_loops_entered(const clang::Stmt &from, const clang::Stmt &label) const {
    const auto around = ancestors(from);
    for (const clang::Stmt *node : ancestors(label))
      if (isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(node) &&
          !llvm::is_contained(around, node))
        meetings_.enters_loop = true;
  }

  const Function &function_;
  const clang::ParentMap &parents_;
  Meetings &meetings_;
};

} // namespace

Meetings find_meetings(const Program &program, const Function &function) {
  Meetings meetings;
  for (const Barrier &barrier : function.barriers)
    meetings.calls.push_back(barrier.call);
  for (const Operation &operation : function.operations)
    if (is_copy(operation))
      meetings.calls.push_back(cast<clang::CallExpr>(operation.expression));
  for (const Call &call : function.calls)
    if (program.reaches(*call.callee, has_meeting))
      meetings.calls.push_back(call.expression);
  if (meetings.calls.empty())
    return meetings;
  Marker marker(function, meetings);
  for (const clang::CallExpr *call : meetings.calls)
    marker.mark(call);
  marker.mark_labels();
  return meetings;
}

std::optional<std::size_t> first_parting(const Function &function, const Meetings &meetings,
                                         const Variation &variation) {
  const auto &body = *cast<clang::CompoundStmt>(function.declaration.getBody());
  const auto parts = [&](const auto &self, const clang::Stmt &node) -> bool {
    const bool matters = isa<clang::ReturnStmt>(node) || meetings.holders.contains(&node);
    return (matters && variation.paths.contains(&node)) ||
           llvm::any_of(node.children(), [&](const clang::Stmt *child) {
             return child != nullptr && self(self, *child);
           });
  };
  std::optional<std::size_t> first;
  for (const auto [index, statement] : llvm::enumerate(body.body())) {
    if (!first && parts(parts, *statement))
      first = index;
    if (first && meetings.holders.contains(statement))
      return meetings.labels.empty() ? first : 0;
  }
  // A `goto` may lead the others back to a meeting.
  const bool goes_back = llvm::any_of(function.loops, [&](const Loop &loop) {
    const auto *jump = dyn_cast<clang::GotoStmt>(loop.statement);
    return jump != nullptr && meetings.labels.contains(jump->getLabel()->getStmt());
  });
  return first && goes_back ? std::optional<std::size_t>(0) : std::nullopt;
}

} // namespace kcheck::passes

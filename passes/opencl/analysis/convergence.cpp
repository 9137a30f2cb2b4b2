#include "passes/opencl/analysis/convergence.h"

namespace kcheck::passes {
namespace {

bool is_copy(const Operation &operation) { return operation.builtin == Builtin::Kind::Copy; }

bool has_convergent_call(const Function &function) {
  return !function.barriers.empty() || llvm::any_of(function.operations, is_copy);
}

class Finder {
public:
  Finder(const Function &function, Convergence &convergence)
      : function_(function), parents_(function.parents()), convergence_(convergence) {}

  void mark(const clang::Stmt *node) {
    for (; node != nullptr && convergence_.nodes.insert(node).second;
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
    // One label that becomes convergent can make another's goto cross convergent code.
    for (bool has_grown = true; std::exchange(has_grown, false);)
      for (const auto &[label, gotos] : jumps) {
        const clang::LabelStmt *target = label;
        if (convergence_.labels.contains(label) || llvm::none_of(gotos, [&](const auto *jump) {
              return crosses_convergent(*jump, *target);
            }))
          continue;
        for (const clang::GotoStmt *jump : gotos)
          note_loops_entered(*jump, *label);
        convergence_.labels[label] = gotos;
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

  [[nodiscard]] bool crosses_convergent(const clang::Stmt &jump, const clang::Stmt &label) const {
    const auto from = ancestors(jump);
    const auto to = ancestors(label);
    const auto [one, other] = std::mismatch(from.rbegin(), from.rend(), to.rbegin(), to.rend());
    const clang::Stmt *shared = *std::prev(one);
    if (!convergence_.nodes.contains(shared))
      return false;
    if (!isa<clang::CompoundStmt>(shared))
      return true;
    const std::array ends{*one, *other};
    bool is_between = false;
    for (const clang::Stmt *child : shared->children()) {
      const bool is_end = llvm::is_contained(ends, child);
      if ((is_between || is_end) && convergence_.nodes.contains(child))
        return true;
      is_between ^= is_end;
    }
    return false;
  }

  void note_loops_entered(const clang::Stmt &from, const clang::Stmt &label) const {
    const auto around = ancestors(from);
    for (const clang::Stmt *node : ancestors(label))
      if (is_loop(*node) && !llvm::is_contained(around, node))
        convergence_.enters_loop = true;
  }

  const Function &function_;
  const clang::ParentMap &parents_;
  Convergence &convergence_;
};

} // namespace

Convergence find_convergence(const Program &program, const Function &function) {
  Convergence convergence;
  for (const Barrier &barrier : function.barriers)
    convergence.calls.push_back(barrier.call);
  for (const Operation &operation : function.operations)
    if (is_copy(operation))
      convergence.calls.push_back(cast<clang::CallExpr>(operation.expression));
  for (const Call &call : function.calls)
    if (program.reaches(*call.callee, has_convergent_call))
      convergence.calls.push_back(call.expression);
  if (convergence.calls.empty())
    return convergence;
  Finder finder(function, convergence);
  for (const clang::CallExpr *call : convergence.calls)
    finder.mark(call);
  finder.mark_labels();
  return convergence;
}

std::optional<std::size_t> first_divergent(const Function &function, const Convergence &convergence,
                                           const Variation &variation) {
  const auto &body = *cast<clang::CompoundStmt>(function.declaration.getBody());
  const auto diverges = [&](const clang::Stmt *node) {
    return (isa<clang::ReturnStmt>(node) || convergence.nodes.contains(node)) &&
           variation.paths.contains(node);
  };
  std::optional<std::size_t> first;
  for (const auto [index, statement] : llvm::enumerate(body.body())) {
    if (!first && llvm::any_of(evaluated_nodes(*statement), diverges))
      first = index;
    if (first && convergence.nodes.contains(statement))
      return convergence.labels.empty() ? first : 0;
  }
  // A `goto` may lead the others back to a convergent call.
  const bool goes_back = llvm::any_of(function.loops, [&](const Loop &loop) {
    const auto *jump = dyn_cast<clang::GotoStmt>(loop.statement);
    return jump != nullptr && convergence.labels.contains(jump->getLabel()->getStmt());
  });
  return first && goes_back ? std::optional<std::size_t>(0) : std::nullopt;
}

} // namespace kcheck::passes

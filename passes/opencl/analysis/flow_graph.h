// A function's control-flow graph, with the blocks that each branch controls.
#pragma once

#include "passes/opencl/model/program.h"

#include <clang/Analysis/CFG.h>

namespace kcheck::passes {

// Every expression is an element of it. Null if Clang cannot build one.
std::unique_ptr<clang::CFG> control_flow_of(const Function &function);

// Calls `visit` on each access, barrier, fence, call and print, with its expression.
void for_site_nodes(const Function &function,
                    llvm::function_ref<void(Site &, const clang::Expr &)> visit);

class FlowGraph {
public:
  using Blocks = llvm::BitVector; // By Clang's block numbers.

  struct Point {
    unsigned block = 0;
    unsigned index = 0; // Among the block's elements.
  };

  // One way out of a branch.
  struct Edge {
    std::optional<bool> outcome; // Of the condition; none for a `switch`.
    unsigned target = 0;
    Blocks controlled;    // Those that lie between the target and the point where the ways join.
    bool repeats = false; // The branch is one of those, so this edge goes round a loop.
  };

  explicit FlowGraph(const Function &function);

  [[nodiscard]] Point entry() const { return {graph_->getEntry().getBlockID()}; }
  [[nodiscard]] Point point_of(const clang::Stmt &node) const;
  [[nodiscard]] bool is_condition(const clang::Expr &value) const;
  [[nodiscard]] std::vector<Edge> edges_on(const clang::Expr &condition) const;
  // With `start` itself, unless that is avoided too.
  [[nodiscard]] Blocks reachable_from(unsigned start, const Blocks &avoided = {}) const;
  [[nodiscard]] std::vector<const Site *> sites_in(const Blocks &blocks) const;
  [[nodiscard]] std::vector<BasicBlock> describe() const;

private:
  const Function &function_;
  std::unique_ptr<clang::CFG> graph_;
  std::vector<const clang::CFGBlock *> blocks_;
  std::vector<const clang::CFGBlock *> joins_;   // By block: its immediate post-dominator, or null.
  std::vector<std::vector<const Site *>> sites_; // By block, in the order that they run.
  llvm::DenseMap<const clang::Stmt *, Point> points_;
  llvm::DenseMap<const clang::Stmt *, const clang::CFGBlock *> branches_; // By condition.
};

} // namespace kcheck::passes

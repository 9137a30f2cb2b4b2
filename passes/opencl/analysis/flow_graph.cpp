#include "passes/opencl/analysis/flow_graph.h"

#include "passes/opencl/frontend/unsupported.h"

#include <clang/Analysis/Analyses/Dominators.h>

namespace kcheck::passes {

std::unique_ptr<clang::CFG> control_flow_of(const Function &function) {
  clang::CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  return clang::CFG::buildCFG(&function.declaration, function.declaration.getBody(),
                              &function.source.ast, options);
}

void for_site_nodes(const Function &function,
                    llvm::function_ref<void(Site &, const clang::Expr &)> visit) {
  for (const Access *access : function.accesses)
    visit(*access->site, *access->operation->expression);
  for (const Barrier &barrier :
       llvm::concat<const Barrier>(function.barriers, function.sub_group_barriers, function.fences))
    visit(*barrier.site, *barrier.call);
  for (const BuiltinCall &access : function.image_accesses)
    visit(*access.site, *access.call);
  for (const Call &call : function.calls)
    visit(*call.site, *call.expression);
  for (const BuiltinCall &print : function.prints)
    visit(*print.site, *print.call);
}

FlowGraph::FlowGraph(const Function &function)
    : function_(function), graph_(control_flow_of(function)) {
  if (!graph_)
    throw Unsupported(fmt::format("kcheck cannot follow the jumps in `{}`",
                                  function.declaration.getNameAsString()));
  blocks_.resize(graph_->getNumBlockIDs());
  joins_.resize(blocks_.size());
  sites_.resize(blocks_.size());
  clang::CFGPostDomTree post_dominators(graph_.get());
  for (const clang::CFGBlock *block : *graph_) {
    const unsigned number = block->getBlockID();
    blocks_[number] = block;
    if (const auto *node = post_dominators.getBase().getNode(block); node && node->getIDom())
      joins_[number] = node->getIDom()->getBlock();
    for (unsigned index = 0; const clang::CFGElement &element : *block)
      if (const auto step = element.getAs<clang::CFGStmt>())
        points_[step->getStmt()] = {number, index++};
    if (block->getTerminatorCondition() != nullptr && block->getLastCondition() != nullptr)
      branches_[block->getLastCondition()] = block;
  }
  for_site_nodes(function, [&](const Site &site, const clang::Expr &node) {
    sites_[point_of(node).block].push_back(&site);
  });
  for (std::vector<const Site *> &sites : sites_)
    std::ranges::sort(sites, {}, &Site::number);
}

// Parentheses are no elements, and neither is an `&&` that only steers a branch.
FlowGraph::Point FlowGraph::point_of(const clang::Stmt &node) const {
  if (const auto found = points_.find(&node); found != points_.end())
    return found->second;
  if (isa<clang::ParenExpr, clang::BinaryOperator>(node))
    return point_of(**node.child_begin());
  const clang::Stmt *parent = function_.parents().getParentIgnoreParens(&node);
  return llvm::isa_and_present<clang::Expr>(parent) && !isa<clang::BinaryOperator>(parent)
             ? point_of(*parent)
             : entry();
}

bool FlowGraph::is_condition(const clang::Expr &value) const { return branches_.contains(&value); }

std::vector<FlowGraph::Edge> FlowGraph::edges_on(const clang::Expr &condition) const {
  const clang::CFGBlock &branch = *branches_.at(&condition);
  Blocks join(blocks_.size());
  if (const clang::CFGBlock *block = joins_[branch.getBlockID()])
    join.set(block->getBlockID());
  std::vector<Edge> edges;
  for (const auto [index, next] : llvm::enumerate(branch.succs())) {
    if (next.getReachableBlock() == nullptr)
      continue;
    Edge &edge = edges.emplace_back();
    if (!isa<clang::SwitchStmt>(branch.getTerminatorStmt()))
      edge.outcome = index == 0;
    edge.target = next->getBlockID();
    edge.controlled = reachable_from(edge.target, join);
    edge.repeats = edge.controlled[branch.getBlockID()];
  }
  return edges;
}

FlowGraph::Blocks FlowGraph::reachable_from(unsigned start, const Blocks &avoided) const {
  Blocks reached(blocks_.size());
  for (std::vector<unsigned> pending{start}; !pending.empty();) {
    const unsigned block = pending.back();
    pending.pop_back();
    if (reached[block] || (!avoided.empty() && avoided[block]))
      continue;
    reached.set(block);
    for (const clang::CFGBlock *next : blocks_[block]->succs())
      if (next != nullptr)
        pending.push_back(next->getBlockID());
  }
  return reached;
}

std::vector<const Site *> FlowGraph::sites_in(const Blocks &blocks) const {
  std::vector<const Site *> sites;
  for (const unsigned block : blocks.set_bits())
    llvm::append_range(sites, sites_[block]);
  return sites;
}

std::vector<BasicBlock> FlowGraph::describe() const {
  std::vector<BasicBlock> described(blocks_.size());
  for (const auto [block, sites, result] : llvm::zip(blocks_, sites_, described)) {
    for (const Site *site : sites)
      result.sites.push_back(
          std::ranges::lower_bound(function_.sites, site->number, {}, &Site::number) -
          function_.sites.begin());
    for (const clang::CFGBlock *next : block->succs())
      if (next != nullptr)
        result.successors.push_back(next->getBlockID());
  }
  return described;
}

} // namespace kcheck::passes

#include "passes/opencl/analysis/divergence.h"

#include "passes/opencl/analysis/flow_graph.h"
#include "passes/opencl/analysis/uniformity.h"

namespace kcheck::passes {
namespace {

// Numbers a function's nodes in the order of the source, and finds the runs of them that only part
// of a group may come to.
class Walker {
public:
  Walker(Program &program, Function &function, const Variation &variation)
      : program_(program), function_(function), variation_(variation) {}

  void run() {
    walk(*function_.declaration.getBody(), 0);
    find_regions();
    for_site_nodes(function_, [&](Site &site, const clang::Expr &node) { place(site, node); });
    for (const Loop &loop : function_.loops)
      place(*loop.site, *loop.statement);
  }

private:
  struct Span {
    unsigned first = 0;
    unsigned last = 0;
    unsigned statement = 0;
  };

  struct Region {
    unsigned first = 0;
    unsigned last = 0;
    const clang::Stmt *cause = nullptr;
    std::optional<unsigned> parting; // Made once a site needs it.
  };

  void walk(const clang::Stmt &node, unsigned statement) {
    const unsigned first = ++count_;
    if (statement == 0 && isa<clang::Expr, clang::ReturnStmt>(node))
      statement = first;
    for (const clang::Stmt *child : evaluated_children(node))
      walk(*child, isa<clang::StmtExpr>(node) ? 0 : statement);
    spans_[&node] = {first, count_, statement};
    if (const clang::Expr *condition = tested_by(node); variation_.values.contains(condition))
      regions_.push_back({first, count_, &node});
    if (is_jump(node))
      jumps_.push_back(&node);
  }

  // From the jump, or from the start of a loop that it leaves, to where it leads.
  [[nodiscard]] Region passed_by(const clang::Stmt &jump) const {
    Region region{spans_.at(&jump).first, count_, &jump};
    const auto *far = dyn_cast<clang::GotoStmt>(&jump);
    if (far != nullptr)
      std::tie(region.first, region.last) =
          std::minmax({region.first, spans_.at(far->getLabel()->getStmt()).first - 1});
    const clang::ParentMap &parents = function_.parents();
    for (const clang::Stmt *around = &jump; around != nullptr; around = parents.getParent(around)) {
      if (!is_loop(*around) && !(isa<clang::SwitchStmt>(around) && isa<clang::BreakStmt>(jump)))
        continue;
      const Span span = spans_.at(around);
      if (isa<clang::BreakStmt, clang::ContinueStmt>(jump))
        return {span.first, span.last, &jump};
      if (region.last >= span.last)
        region.first = std::min(region.first, span.first);
    }
    return region;
  }

  // A jump in a region takes the region with it, as far as it leads.
  void find_regions() {
    join_regions();
    for (bool has_grown = true; std::exchange(has_grown, false);)
      for (const clang::Stmt *jump : jumps_) {
        Region *region = region_at(spans_.at(jump).first);
        if (region == nullptr)
          continue;
        const Region passed = passed_by(*jump);
        if (passed.first >= region->first && passed.last <= region->last)
          continue;
        *region = {std::min(passed.first, region->first), std::max(passed.last, region->last),
                   jump};
        join_regions();
        has_grown = true;
      }
  }

  void join_regions() {
    std::ranges::sort(regions_, {}, &Region::first);
    std::vector<Region> joined;
    for (const Region &region : regions_)
      if (joined.empty() || region.first > joined.back().last)
        joined.push_back(region);
      else
        joined.back().last = std::max(joined.back().last, region.last);
    regions_ = std::move(joined);
  }

  Region *region_at(unsigned number) {
    const auto found = std::ranges::lower_bound(regions_, number, {}, &Region::last);
    return found != regions_.end() && found->first <= number ? &*found : nullptr;
  }

  void place(Site &site, const clang::Stmt &node) {
    const Span span = spans_.lookup(&node);
    site.statement = span.statement;
    Region *region = region_at(span.first);
    if (region == nullptr)
      return;
    if (!region->parting) {
      region->parting = program_.manifest.partings.size();
      program_.manifest.partings.push_back({function_.source.tokens.keyword_of(*region->cause),
                                            function_.source.places.position_of(*region->cause)});
    }
    site.parting = region->parting;
  }

  Program &program_;
  Function &function_;
  const Variation &variation_;
  unsigned count_ = 0;
  llvm::DenseMap<const clang::Stmt *, Span> spans_;
  std::vector<const clang::Stmt *> jumps_;
  std::vector<Region> regions_; // In order and apart, once they have been joined.
};

} // namespace

void find_divergent_sites(Program &program) {
  const Variation variation = find_variation(program);
  for (Function &function : program.functions)
    Walker(program, function, variation).run();
}

} // namespace kcheck::passes

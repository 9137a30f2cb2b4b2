#include "passes/opencl/instrument/predication/predication.h"

#include "passes/opencl/analysis/divergence.h"
#include "passes/opencl/frontend/unsupported.h"

namespace kcheck::passes {

// For a jump, the nearest condition around it that can differ within a group, or else the nearest.
const clang::Expr *Escort::deciding_condition(const clang::Stmt &node) const {
  if (!isa<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>(node))
    return tested_by(node);
  const clang::Expr *nearest = nullptr;
  for (const clang::Stmt *around = &node; around != nullptr;
       around = function.parents().getParent(around)) {
    const clang::Expr *condition = tested_by(*around);
    if (variation_.values.contains(condition))
      return condition;
    nearest = nearest != nullptr ? nearest : condition;
  }
  return nearest;
}

std::string Escort::part(unsigned point, const clang::Stmt &node, std::string keyword) {
  const auto *expression = dyn_cast<clang::Expr>(&node);
  const clang::SourceLocation key =
      expression != nullptr ? expression->getExprLoc() : node.getBeginLoc();
  Parting parting{.keyword = std::move(keyword), .at = source.places.place_of(key, key).at};
  if (const clang::Expr *condition = deciding_condition(node)) {
    parting.condition = source.tokens.text_of(*condition);
    parting.condition_at =
        source.places.place_of(condition->getSourceRange(), condition->getBeginLoc()).at;
  }
  program.manifest.partings.push_back(std::move(parting));
  return fmt::format("kc_part(kc, {}, {}); ", point, program.manifest.partings.size() - 1);
}

void Escort::refuse(std::string_view what) const {
  throw Unsupported(fmt::format("`{}` has {}, which the check for barrier divergence cannot "
                                "follow; `--checks -barriers` leaves that check out",
                                function.declaration.getNameAsString(), what));
}

} // namespace kcheck::passes

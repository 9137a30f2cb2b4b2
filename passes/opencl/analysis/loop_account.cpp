#include "passes/opencl/analysis/loop_account.h"

#include "passes/opencl/analysis/collect.h"
#include "passes/opencl/analysis/conditions.h"
#include "runtime/device/records.h"

#include <llvm/ADT/SetVector.h>

namespace kcheck::passes {
namespace {

using Variables = llvm::SmallSetVector<const clang::VarDecl *, 4>;

void add_variables(const clang::Stmt &node, Variables &variables) {
  if (isa<clang::StmtExpr>(node)) // Its variables are out of the guard's sight.
    return;
  const auto *name = dyn_cast<clang::DeclRefExpr>(&node);
  if (const clang::VarDecl *variable = name != nullptr ? variable_named(*name) : nullptr;
      variable != nullptr && is_number(*variable))
    variables.insert(variable);
  for (const clang::Stmt *child : evaluated_children(node))
    add_variables(*child, variables);
}

bool ends_in_jump(const clang::Stmt *statement) {
  if (const auto *block = dyn_cast<clang::CompoundStmt>(statement);
      block != nullptr && !block->body_empty())
    statement = block->body_back();
  return isa<clang::BreakStmt, clang::ReturnStmt, clang::GotoStmt>(statement);
}

void add_exit_tests(const clang::Stmt &node, Variables &variables) {
  if (const auto *choice = dyn_cast<clang::IfStmt>(&node);
      choice != nullptr && ends_in_jump(choice->getThen()))
    add_variables(*choice->getCond(), variables);
  if (!isa<clang::Expr>(node))
    for (const clang::Stmt *child : evaluated_children(node))
      add_exit_tests(*child, variables);
}

Variables tested_variables(const Function &function, const Loop &loop) {
  Variables variables;
  const clang::Stmt &statement = *loop.statement;
  if (isa<clang::GotoStmt>(statement)) {
    const clang::Stmt *around = function.parents().getParent(&statement);
    if (isa<clang::CompoundStmt>(around) &&
        llvm::none_of(around->children(), llvm::IsaPred<clang::DeclStmt>))
      around = function.parents().getParent(around);
    if (const auto *choice = dyn_cast_or_null<clang::IfStmt>(around))
      add_variables(*choice->getCond(), variables);
    return variables;
  }
  if (const clang::Expr *condition = condition_of(statement))
    add_variables(*condition, variables);
  if (!variables.empty())
    return variables;
  add_exit_tests(statement, variables);
  const Tokens &tokens = function.source.tokens;
  const auto *counted = dyn_cast<clang::ForStmt>(&statement);
  const unsigned body =
      tokens.index_of(counted != nullptr ? counted->getRParenLoc() : statement.getBeginLoc());
  variables.remove_if([&](const clang::VarDecl *variable) {
    return tokens.index_of(variable->getLocation()) > body;
  });
  return variables;
}

std::string why_stuck(Source &source, const clang::Expr &condition,
                      const Termination &termination) {
  const std::string text = source.tokens.text_of(condition);
  if (always_holds(condition, source.ast)) {
    const auto &comparison = *cast<clang::BinaryOperator>(condition.IgnoreParenImpCasts());
    const clang::Expr &side = *comparison.getLHS()->IgnoreParenImpCasts();
    const bool falls =
        comparison.getOpcode() == clang::BO_GE || comparison.getOpcode() == clang::BO_GT;
    return fmt::format("`{}` is {}, so `{}` always holds", source.tokens.text_of(side),
                       falls && side.getType()->isUnsignedIntegerType()
                           ? "unsigned"
                           : "of type " + source.types.name(side.getType()),
                       text);
  }
  if (termination.has_fixed_condition && !condition.isEvaluatable(source.ast))
    return fmt::format("nothing in the loop changes `{}`", text);
  const std::optional<Count> &count = termination.count;
  if (!count || !count->rises || !source.ast.isPromotableIntegerType(count->counter->getType()))
    return {};
  const clang::QualType type = count->counter->getType();
  return fmt::format(
      "`{}` is of type {}, so it wraps round after {}", source.tokens.text_of(*count->counter),
      source.types.name(type),
      llvm::APSInt::getMaxValue(source.ast.getIntWidth(type), type->isUnsignedIntegerType())
          .getExtValue());
}

} // namespace

std::vector<const clang::VarDecl *> account_for_loop(Program &program, const Function &function,
                                                     const Loop &loop,
                                                     const Termination &termination,
                                                     const LoopState &state) {
  Source &source = function.source;
  Site &site = *loop.site;
  site.is_finite = termination.is_certain;
  const clang::Expr *condition = condition_of(*loop.statement);
  if (!site.is_finite && !isa<clang::GotoStmt>(loop.statement)) {
    bool holds = condition == nullptr || always_holds(*condition, source.ast);
    if (!holds && !condition->EvaluateAsBooleanCondition(holds, source.ast))
      holds = false;
    site.never_ends = holds && !termination.has_other_exit;
    site.why_stuck = condition != nullptr ? why_stuck(source, *condition, termination) : "";
  }

  site.has_one_state = state.size() == 1;
  Variables variables(state.begin(), state.end());
  variables.set_union(tested_variables(function, loop));
  std::vector<const clang::VarDecl *> shown(variables.begin(), variables.end());
  std::ranges::stable_partition(
      llvm::drop_begin(shown, state.size()),
      [&](const clang::VarDecl *variable) { return termination.changed.contains(variable); });
  shown.resize(std::min<std::size_t>(shown.size(), KC_LOOP_VARIABLES));
  for (const clang::VarDecl *variable : shown)
    site.arguments.push_back({.type = program.type_of(source, variable->getType()),
                              .text = variable->getNameAsString()});
  return shown;
}

} // namespace kcheck::passes

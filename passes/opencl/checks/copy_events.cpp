#include "passes/opencl/checks/copy_events.h"

#include "passes/opencl/analysis/collect.h"
#include "passes/opencl/instrument/lower/lower.h"

namespace kcheck::passes {
namespace {

using Fate = EventHome::Fate;

// The lvalue that `node` reads an event from; else null.
const clang::Expr *event_read_by(const clang::Stmt &node) {
  const auto *read = dyn_cast<clang::ImplicitCastExpr>(&node);
  return read != nullptr && read->getCastKind() == clang::CK_LValueToRValue &&
                 read->getType()->isEventT()
             ? read->getSubExpr()->IgnoreParens()
             : nullptr;
}

unsigned count_event_reads(const clang::Stmt &node) {
  unsigned count = event_read_by(node) != nullptr ? 1 : 0;
  for (const clang::Stmt *child : evaluated_children(node))
    count += count_event_reads(*child);
  return count;
}

class EventFollower {
public:
  explicit EventFollower(Function &function)
      : function_(function), ast_(function.source.ast), parents_(function.parents()) {}

  [[nodiscard]] std::optional<EventHome> home_of(const clang::CallExpr &copy) const {
    const clang::Expr &given = *copy.getArg(copy.getNumArgs() - 1)->IgnoreParenCasts();
    const bool is_new = !given.getType()->isEventT();
    if (!parents_.isConsumedExpr(&copy))
      return is_new ? EventHome{} : in_variable(Fate::Joined, name_of(given));
    const clang::Stmt *parent = parents_.getParentIgnoreParenCasts(&copy);
    const auto *assignment = dyn_cast<clang::BinaryOperator>(parent);
    if (assignment == nullptr)
      return is_new ? in_new_variable(copy) : std::nullopt;
    const clang::Expr &target = *assignment->getLHS()->IgnoreParens();
    if (!assignment->isAssignmentOp() || parents_.isConsumedExpr(assignment) ||
        !(is_new || are_the_same(target, given)))
      return std::nullopt;
    const Fate fate = is_new ? Fate::Stored : Fate::Joined;
    if (std::optional<EventHome> home = in_variable(fate, name_of(target)))
      return home;
    const auto store = std::ranges::find(function_.operations, assignment, &Operation::expression);
    if (store == function_.operations.end())
      return std::nullopt;
    return EventHome{.fate = fate, .store = &store->accesses.front()};
  }

private:
  static std::optional<EventHome> in_variable(Fate fate, std::string name) {
    return name.empty() ? std::nullopt : std::optional(EventHome{fate, std::move(name)});
  }

  // The declaration must be one that a statement can follow.
  [[nodiscard]] std::optional<EventHome> in_new_variable(const clang::CallExpr &copy) const {
    std::optional<EventHome> home = in_variable(Fate::Stored, initialised_by(copy));
    if (!home)
      return home;
    const clang::Stmt *around = &copy;
    while (!isa<clang::DeclStmt>(around))
      around = parents_.getParent(around);
    home->declaration = cast<clang::DeclStmt>(around);
    return isa<clang::CompoundStmt>(parents_.getParent(around)) ? home : std::nullopt;
  }

  // A variable, or its element at constant indices; else empty.
  [[nodiscard]] std::string name_of(const clang::Expr &lvalue) const {
    if (const clang::VarDecl *variable = variable_named(lvalue))
      return variable_text(function_.source, *variable);
    const auto *element = dyn_cast<clang::ArraySubscriptExpr>(&lvalue);
    if (element == nullptr)
      return {};
    const std::string array = name_of(*element->getBase()->IgnoreParenImpCasts());
    const std::optional<llvm::APSInt> index = element->getIdx()->getIntegerConstantExpr(ast_);
    return index && !array.empty() ? fmt::format("{}[{}]", array, index->getExtValue()) : "";
  }

  // The variable or element that starts with `value`; else empty.
  [[nodiscard]] std::string initialised_by(const clang::Expr &value) const {
    const auto is_value = [&](const clang::Expr *initialiser) {
      return initialiser != nullptr && initialiser->IgnoreParenCasts() == &value;
    };
    const clang::Stmt *parent = parents_.getParentIgnoreParenCasts(&value);
    if (const auto *declarations = dyn_cast_or_null<clang::DeclStmt>(parent))
      for (const clang::Decl *declaration : declarations->decls())
        if (const auto *variable = dyn_cast<clang::VarDecl>(declaration);
            variable != nullptr && is_value(variable->getInit()))
          return variable_text(function_.source, *variable);
    const auto *list = dyn_cast_or_null<clang::InitListExpr>(parent);
    if (list == nullptr || !list->getType()->isArrayType())
      return {};
    const std::string array = initialised_by(*list);
    return array.empty() ? array
                         : fmt::format("{}[{}]", array,
                                       llvm::find_if(list->inits(), is_value) - list->getInits());
  }

  [[nodiscard]] bool are_the_same(const clang::Expr &one, const clang::Expr &other) const {
    llvm::FoldingSetNodeID left;
    llvm::FoldingSetNodeID right;
    one.Profile(left, ast_, true);
    other.Profile(right, ast_, true);
    return left == right && !one.HasSideEffects(ast_);
  }

  Function &function_;
  const clang::ASTContext &ast_;
  const clang::ParentMap &parents_;
};

} // namespace

Events follow_events(Function &function) {
  Events events;
  unsigned joins = 0;
  for (const Operation &operation : function.operations) {
    if (operation.builtin != Builtin::Kind::Copy)
      continue;
    const std::optional<EventHome> home =
        EventFollower(function).home_of(*cast<clang::CallExpr>(operation.expression));
    events.homes[operation.expression] = home.value_or(EventHome{});
    events.stay_in_place &= home.has_value();
    joins += home && home->fate == Fate::Joined ? 1 : 0;
  }
  events.stay_in_place &= count_event_reads(*function.declaration.getBody()) == joins;
  return events;
}

} // namespace kcheck::passes

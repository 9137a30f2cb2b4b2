#include "passes/opencl/analysis/termination.h"

namespace kcheck::passes {
namespace {

using Goal = Count::Goal;
using Wide = __int128_t;

struct Interval {
  Wide low = 0;
  Wide high = 0;
};

// A condition that must hold for the loop to go on; a null `right` is 0.
struct Test {
  const clang::Expr *left = nullptr;
  clang::BinaryOperatorKind relation = clang::BO_NE;
  const clang::Expr *right = nullptr;
  bool is_in_condition = true;
};

struct Step {
  clang::BinaryOperatorKind operation = clang::BO_Add;
  const clang::Expr *amount = nullptr;
};

bool is_one_test(const clang::Expr *condition) {
  if (condition == nullptr)
    return false;
  const clang::Expr *test = condition->IgnoreParenImpCasts();
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(test))
    return unary->getOpcode() != clang::UO_LNot;
  const auto *binary = dyn_cast<clang::BinaryOperator>(test);
  return binary == nullptr || !binary->isLogicalOp();
}

class Prover {
public:
  Prover(Program &program, Function &function, const Loop &loop)
      : program_(program), function_(function), ast_(function.source.ast), loop_(loop) {}

  Termination prove() {
    const clang::Expr *condition = tested_by(*loop_.statement);
    bool holds = true;
    if (condition != nullptr && condition->EvaluateAsBooleanCondition(holds, ast_) && !holds)
      return {.is_certain = true, .most_iterations = 1};

    const Nodes parts = repeated_parts(*loop_.statement);
    for (const clang::Stmt *part : parts)
      survey(*part, false);
    program_.for_sites_in(function_, loop_, [&](const Site &site) {
      if (site.access != AccessKind::Read)
        written_.insert(site.objects.begin(), site.objects.end());
    });
    if (condition != nullptr)
      add_tests(*condition, false, true);
    for (const clang::Stmt *part : parts)
      if (part == increment_of(*loop_.statement) || (part != condition && !may_skip_part_of_body_))
        add_certain(*part);

    Termination best;
    for (const Test &test : tests_)
      if (Termination found = best.is_certain ? Termination() : prove(test);
          found.is_certain || (!best.is_certain && !best.count && test.is_in_condition))
        best = std::move(found);
    best.has_other_exit = has_other_exit_;
    if (best.count)
      best.count->is_only_exit &= !has_other_exit_ && is_one_test(condition);
    best.has_fixed_condition = condition != nullptr && is_invariant(*condition, false);
    for (const auto &[variable, changes] : changes_)
      best.changed.insert(variable);
    return best;
  }

private:
  void survey(const clang::Stmt &node, bool in_inner_loop) {
    if (const clang::Expr *changed = changed_by(node))
      changes_[describe_lvalue(*changed, ast_).variable].push_back(&node);
    for (const clang::VarDecl *variable : variables_declared_by(node))
      changes_[variable].push_back(&node);
    has_other_exit_ |= isa<clang::ReturnStmt, clang::GotoStmt, clang::LabelStmt>(node) ||
                       (isa<clang::BreakStmt>(node) && !in_inner_loop);
    may_skip_part_of_body_ |=
        isa<clang::LabelStmt>(node) || (isa<clang::ContinueStmt>(node) && !in_inner_loop);
    for (const clang::Stmt *child : evaluated_children(node))
      survey(*child, in_inner_loop || is_loop(node));
  }

  // Notes what runs in every iteration that is followed by another.
  void add_certain(const clang::Stmt &node) {
    certain_.insert(&node);
    const auto *binary = dyn_cast<clang::BinaryOperator>(&node);
    if (const auto *branch = dyn_cast<clang::IfStmt>(&node)) {
      if (isa<clang::BreakStmt, clang::ReturnStmt>(last_in(*branch->getThen())))
        add_tests(*branch->getCond(), true, false);
      add_certain(*branch->getCond());
    } else if (binary != nullptr && binary->isLogicalOp()) {
      add_certain(*binary->getLHS());
    } else if (isa<clang::Expr, clang::CompoundStmt, clang::DeclStmt>(node) &&
               !isa<clang::AbstractConditionalOperator>(node)) {
      for (const clang::Stmt *child : evaluated_children(node))
        add_certain(*child);
    }
  }

  void add_tests(const clang::Expr &condition, bool is_negated, bool is_in_condition) {
    const clang::Expr *test = condition.IgnoreParens();
    const auto *binary = dyn_cast<clang::BinaryOperator>(test);
    const auto *unary = dyn_cast<clang::UnaryOperator>(test);
    if (binary != nullptr && binary->getOpcode() == (is_negated ? clang::BO_LOr : clang::BO_LAnd)) {
      add_tests(*binary->getLHS(), is_negated, is_in_condition);
      add_tests(*binary->getRHS(), is_negated, is_in_condition);
      return;
    }
    if (unary != nullptr && unary->getOpcode() == clang::UO_LNot) {
      add_tests(*unary->getSubExpr(), !is_negated, is_in_condition);
      return;
    }
    add_certain(*test);
    if (binary != nullptr && binary->isComparisonOp()) {
      const clang::BinaryOperatorKind relation =
          is_negated ? clang::BinaryOperator::negateComparisonOp(binary->getOpcode())
                     : binary->getOpcode();
      tests_.push_back({binary->getLHS(), relation, binary->getRHS(), is_in_condition});
      tests_.push_back({binary->getRHS(), clang::BinaryOperator::reverseComparisonOp(relation),
                        binary->getLHS(), is_in_condition});
    } else if (!is_negated) {
      tests_.push_back({test, clang::BO_NE, nullptr, is_in_condition});
    }
  }

  [[nodiscard]] bool is_invariant(const clang::Expr &value, bool may_load) const {
    return llvm::none_of(evaluated_nodes(value), [&](const clang::Stmt *node) {
      const auto *call = dyn_cast<clang::CallExpr>(node);
      return changed_by(*node) != nullptr || (call != nullptr && !is_repeatable(*call)) ||
             (isa<clang::Expr>(node) && may_change(*cast<clang::Expr>(node), may_load));
    });
  }

  [[nodiscard]] bool may_change(const clang::Expr &expression, bool may_load) const {
    const auto is_written = [&](unsigned object) { return written_.contains(object); };
    if (expression.getType().isVolatileQualified())
      return true;
    if (const Site *load = program_.memory_site(expression))
      return !may_load || llvm::any_of(load->objects, is_written);
    const clang::VarDecl *variable = variable_named(expression);
    return variable != nullptr && (changes_.contains(variable) ||
                                   is_written(program_.object_of(function_.source, *variable)));
  }

  // The variable that `side` follows at a fixed distance: `i`, `i++`, `i + 4`.
  [[nodiscard]] const clang::VarDecl *counter_in(const clang::Expr &side) const {
    const clang::Expr *expression = side.IgnoreParenImpCasts();
    if (const clang::Expr *changed = changed_by(*expression))
      return variable_named(*changed);
    const auto *sum = dyn_cast<clang::BinaryOperator>(expression);
    if (sum == nullptr || !sum->isAdditiveOp())
      return variable_named(*expression);
    const bool is_left = is_invariant(*sum->getRHS(), true);
    if (!is_left && (sum->getOpcode() == clang::BO_Sub || !is_invariant(*sum->getLHS(), true)))
      return nullptr;
    const clang::VarDecl *variable = counter_in(is_left ? *sum->getLHS() : *sum->getRHS());
    return variable != nullptr && ast_.hasSameUnqualifiedType(variable->getType(), sum->getType())
               ? variable
               : nullptr;
  }

  [[nodiscard]] std::optional<Step> step_of(const clang::VarDecl &counter) const {
    const auto changes = changes_.find(&counter);
    if (changes == changes_.end() || changes->second.size() != 1 ||
        !certain_.contains(changes->second.front()) ||
        space_of(counter.getType()) != Space::Private ||
        written_.contains(program_.object_of(function_.source, counter)))
      return std::nullopt;
    const clang::Stmt *change = changes->second.front();
    if (const auto *unary = dyn_cast<clang::UnaryOperator>(change))
      return Step{unary->isIncrementOp() ? clang::BO_Add : clang::BO_Sub};
    const auto *binary = dyn_cast<clang::BinaryOperator>(change);
    if (binary == nullptr)
      return std::nullopt;
    if (binary->isCompoundAssignmentOp())
      return Step{clang::BinaryOperator::getOpForCompoundAssignment(binary->getOpcode()),
                  binary->getRHS()};
    const auto *next = dyn_cast<clang::BinaryOperator>(binary->getRHS()->IgnoreParenImpCasts());
    if (next == nullptr || variable_named(*next->getLHS()->IgnoreParenImpCasts()) != &counter)
      return std::nullopt;
    return Step{next->getOpcode(), next->getRHS()};
  }

  [[nodiscard]] Interval range_of(clang::QualType type) const {
    const Wide span = Wide{1} << ast_.getIntWidth(type);
    return type->isSignedIntegerOrEnumerationType() ? Interval{-span / 2, span / 2 - 1}
                                                    : Interval{0, span - 1};
  }

  [[nodiscard]] Interval range_of(const clang::Expr *value, Wide otherwise) const {
    if (value == nullptr)
      return {otherwise, otherwise};
    if (clang::Expr::EvalResult constant; value->EvaluateAsInt(constant, ast_)) {
      const llvm::APSInt &number = constant.Val.getInt();
      const Wide wide =
          number.isSigned() ? Wide{number.getSExtValue()} : Wide{number.getZExtValue()};
      return {wide, wide};
    }
    const Interval converted = range_of(value->getType());
    const Interval written = range_of(value->IgnoreParenImpCasts()->getType());
    return written.low >= converted.low && written.high <= converted.high ? written : converted;
  }

  [[nodiscard]] Termination prove(const Test &test) const {
    const clang::Expr &side = *test.left->IgnoreParenImpCasts();
    const auto is_countable = [](clang::QualType type) {
      return (type->isIntegerType() && !type->isBooleanType()) || type->isPointerType();
    };
    const clang::VarDecl *counter = counter_in(side);
    if (counter == nullptr || !is_countable(side.getType()) ||
        !is_countable(test.left->getType()) || test.relation == clang::BO_EQ ||
        (test.right != nullptr && !is_invariant(*test.right, true)))
      return {};
    const std::optional<Step> step = step_of(*counter);
    if (!step || (step->amount != nullptr && !step->amount->getType()->isIntegerType()))
      return {};
    if (step->operation != clang::BO_Add && step->operation != clang::BO_Sub)
      return variable_named(side) == counter && shrinks_to_exit(test, *step)
                 ? Termination{.is_certain = true,
                               .most_iterations = ast_.getIntWidth(side.getType())}
                 : Termination();
    if ((step->amount != nullptr && !is_invariant(*step->amount, false)) ||
        (side.getType()->isPointerType() && test.right == nullptr))
      return {};

    Count count{&side, test.right, step->amount, step->operation == clang::BO_Sub};
    count.goal = test.relation == clang::BO_NE                                    ? Goal::ExactlyTo
                 : test.relation == clang::BO_LT || test.relation == clang::BO_GT ? Goal::UpTo
                                                                                  : Goal::Through;
    count.rises = count.goal == Goal::ExactlyTo
                      ? count.subtracts_step == (range_of(count.step, 1).high < 0)
                      : test.relation == clang::BO_LT || test.relation == clang::BO_LE;
    count.is_only_exit = test.relation == clang::BO_NE;
    // Seen as unsigned, a counter that falls below zero is large again.
    if (!count.rises && count.goal != Goal::ExactlyTo && side.getType()->isSignedIntegerType() &&
        test.left->getType()->isUnsignedIntegerType())
      count.goal = Goal::ExactlyTo;
    const bool is_certain = side.getType()->isIntegerType() && always_arrives(count);
    return {.is_certain = is_certain,
            .count = count,
            .most_iterations = is_certain && variable_named(side) == counter
                                   ? most_iterations(count, *counter)
                                   : std::nullopt};
  }

  // Of a count that always arrives.
  [[nodiscard]] std::optional<std::uint64_t> most_iterations(const Count &count,
                                                             const clang::VarDecl &counter) const {
    const clang::Stmt *init = start_of(*loop_.statement);
    const auto *declarations = dyn_cast_or_null<clang::DeclStmt>(init);
    const auto *assignment = dyn_cast_or_null<clang::BinaryOperator>(init);
    const clang::Expr *first = nullptr;
    if (declarations != nullptr && declarations->isSingleDecl() &&
        declarations->getSingleDecl() == &counter)
      first = counter.getInit();
    if (assignment != nullptr && assignment->getOpcode() == clang::BO_Assign &&
        variable_named(*assignment->getLHS()) == &counter)
      first = assignment->getRHS();
    const Interval start = first != nullptr ? range_of(first, 0) : range_of(counter.getType());
    const Interval bound = range_of(count.bound, 0);
    const Interval step = range_of(count.step, 1);
    const Wide distance = count.rises ? bound.high - start.low : start.high - bound.low;
    return static_cast<std::uint64_t>(
        std::max<Wide>(distance, 0) / (step.low > 0 ? step.low : -step.high) + 1);
  }

  [[nodiscard]] bool always_arrives(const Count &count) const {
    Interval step = range_of(count.step, 1);
    if (count.subtracts_step == count.rises)
      step = {-step.high, -step.low};
    const Interval type = range_of(count.counter->getType());
    const Interval bound = range_of(count.bound, 0);
    if (step.low < 1 || count.goal == Goal::ExactlyTo)
      return false;
    const Wide overshoot = step.high - (count.goal == Goal::UpTo ? 1 : 0);
    const bool fits =
        count.rises ? bound.high + overshoot <= type.high : bound.low - overshoot >= type.low;
    const Wide distance = count.rises ? bound.high - type.low : type.high - bound.low;
    // An unsigned count beyond INT_MAX is nearly always a negative one that has wrapped round.
    const Wide most_steps = Wide{1} << (type.low < 0 ? 32 : 31);
    return fits && distance / step.low < most_steps;
  }

  // `s >>= 1` and `s /= 2` bring a positive counter to 0.
  [[nodiscard]] bool shrinks_to_exit(const Test &test, const Step &step) const {
    const clang::QualType type = test.left->IgnoreParenImpCasts()->getType();
    if (!type->isIntegerType())
      return false;
    const Interval amount = range_of(step.amount, 1);
    const Interval bound = range_of(test.right, 0);
    const bool divides = step.operation == clang::BO_Div && amount.low >= 2;
    const bool shifts = step.operation == clang::BO_Shr && amount.low >= 1 && amount.high < 32;
    const bool negative_leaves =
        type->isUnsignedIntegerType() ||
        (test.relation != clang::BO_NE && test.left->getType()->isSignedIntegerType());
    const bool zero_leaves = (test.relation == clang::BO_GT && bound.low >= 0) ||
                             (test.relation == clang::BO_GE && bound.low >= 1) ||
                             (test.relation == clang::BO_NE && bound.low == 0 && bound.high == 0);
    return zero_leaves && (divides || (shifts && negative_leaves));
  }

  Program &program_;
  Function &function_;
  const clang::ASTContext &ast_;
  const Loop &loop_;
  llvm::DenseMap<const clang::VarDecl *, std::vector<const clang::Stmt *>> changes_;
  llvm::DenseSet<unsigned> written_; // Objects.

  llvm::DenseSet<const clang::Stmt *> certain_;
  std::vector<Test> tests_;
  bool may_skip_part_of_body_ = false;
  bool has_other_exit_ = false;
};

} // namespace

Termination prove_termination(Program &program, Function &function, const Loop &loop) {
  if (isa<clang::GotoStmt>(loop.statement))
    return {};
  return Prover(program, function, loop).prove();
}

} // namespace kcheck::passes

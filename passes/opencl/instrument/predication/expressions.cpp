#include "passes/opencl/instrument/predication/predication.h"

namespace kcheck::passes {
namespace {

class Hoister {
public:
  explicit Hoister(Predication &predication)
      : predication_(predication), function_(predication.function), source_(predication.source) {}

  Code take() { return std::move(code_); }

  void hoist(const clang::Stmt *node) {
    if (!predication_.holds(node) || !seen_.insert(node).second)
      return;
    if (!isa<clang::Expr>(node))
      predication_.refuse("a barrier in a statement expression");
    const auto *binary = dyn_cast<clang::BinaryOperator>(node);
    const auto *choice = dyn_cast<clang::ConditionalOperator>(node);
    const clang::Expr *condition = tested_by(*node);
    // With a vector for a condition, both sides always run.
    const bool branches = condition != nullptr && !condition->getType()->isVectorType();
    if (branches && choice != nullptr) {
      hoist_choice(*choice);
    } else if (branches && binary == nullptr) {
      hoist_fallback(*cast<clang::BinaryConditionalOperator>(node));
    } else if (branches && !binary->getType()->isVectorType()) {
      hoist_logical(*binary);
    } else if (binary != nullptr && binary->isCommaOp()) {
      hoist(binary->getLHS());
      code_.append("if (!kc->inactive) (void)(", *binary->getLHS(), "); ");
      evaluate(stand_in(*binary), *binary->getRHS());
    } else if (llvm::is_contained(predication_.convergence.calls, node)) {
      hoist_call(*cast<clang::CallExpr>(node));
    } else {
      for (const clang::Stmt *child : evaluated_children(*node))
        hoist(child);
    }
  }

private:
  // Puts a variable in the expression's place. Returns the start of an assignment to it.
  std::string stand_in(const clang::Expr &expression, const std::string &ahead = {}) {
    const bool is_void = expression.getType()->isVoidType();
    const std::string name = is_void ? "(void)0" : function_.fresh_name("hoisted");
    if (!is_void)
      function_.declare(expression.getType(), name);
    source_.edits.replace(expression, Layer::StandIn, Code("(", ahead, name, ")"));
    return is_void ? "" : name + " = ";
  }

  void evaluate(const std::string &assignment, const clang::Expr &value) {
    hoist(&value);
    code_.append("if (!kc->inactive) ", assignment, "(", value, "); ");
  }

  void hoist_logical(const clang::BinaryOperator &logical) {
    const bool is_or = logical.getOpcode() == clang::BO_LOr;
    const std::string assignment = stand_in(logical);
    const unsigned end = predication_.new_point();
    hoist(logical.getLHS());
    code_.append(assignment, is_or ? "1" : "0", "; if (!kc->inactive && ", is_or ? "(" : "!(",
                 *logical.getLHS(), ")) ", predication_.deactivate(end, logical));
    evaluate(assignment + "!!", *logical.getRHS());
    code_.append(Predication::reactivate(end));
  }

  // GNU C's `a ?: b`.
  void hoist_fallback(const clang::BinaryConditionalOperator &choice) {
    const std::string assignment = stand_in(choice);
    const unsigned end = predication_.new_point();
    hoist(choice.getCommon());
    code_.append("if (!kc->inactive && (", assignment, "(", *choice.getCommon(), "))) ",
                 predication_.deactivate(end, choice));
    evaluate(assignment, *choice.getFalseExpr());
    code_.append(Predication::reactivate(end));
  }

  void hoist_choice(const clang::ConditionalOperator &choice) {
    const std::string assignment = stand_in(choice);
    const unsigned otherwise = predication_.new_point();
    const unsigned end = predication_.new_point();
    hoist(choice.getCond());
    code_.append("if (!kc->inactive && !(", *choice.getCond(), ")) ",
                 predication_.deactivate(otherwise, choice));
    evaluate(assignment, *choice.getTrueExpr());
    code_.append("if (!kc->inactive) ", predication_.deactivate(end, choice),
                 Predication::reactivate(otherwise));
    evaluate(assignment, *choice.getFalseExpr());
    code_.append(Predication::reactivate(end));
  }

  void hoist_call(const clang::CallExpr &call) {
    for (const clang::Expr *argument : call.arguments())
      hoist(argument);
    const auto defined = std::ranges::find(function_.calls, &call, &Call::expression);
    if (defined != function_.calls.end()) {
      hoist_defined(*defined);
      return;
    }
    const auto barrier = std::ranges::find(function_.barriers, &call, &Barrier::call);
    Operation *operation = predication_.program.operations.lookup(&call);
    if (operation != nullptr)
      for (Access &access : operation->accesses)
        access.guards.insert(access.guards.begin(), "kc->all_active");
    const bool is_barrier = barrier != function_.barriers.end();
    if (is_barrier)
      barrier->is_predicated = true;
    if (!is_barrier || !barrier->has_flags)
      require_all_active(call, is_barrier ? *barrier->site : operation->site());
    code_.append(stand_in(call), Moved{predication_.range(call)}, "; ");
  }

  // A copy, a wait or a work-group function needs every work-item's arguments. Unless all are
  // active, it gets zeros; skipping it would put a barrier under a condition, which PoCL can
  // miscompile.
  void require_all_active(const clang::CallExpr &call, const Site &site) {
    code_.append("kc_count_active(kc, ", site_number(site), "); ");
    for (const clang::Expr *argument : call.arguments()) {
      const TokenRange range = predication_.range(*argument);
      const std::string zero = source_.types.zero(argument->getType());
      if (argument->isIntegerConstantExpr(source_.ast) ||
          argument->IgnoreParenCasts()->isIntegerConstantExpr(source_.ast))
        continue;
      if (!argument->getType()->isEventT()) {
        source_.edits.replace(range, Layer::Outside,
                              Code("(kc->all_active ? (", range, ") : ", zero, ")"));
        continue;
      }
      const std::string assignment = stand_in(*argument);
      code_.append("if (kc->all_active) ", assignment, Moved{range}, "; else ", assignment, zero,
                   "; ");
    }
  }

  // An inactive work-item makes the call too, with zeros for arguments.
  void hoist_defined(Call &call) {
    Code active(call.first);
    std::string inactive;
    call.first = {};
    for (const auto [index, argument] : llvm::enumerate(call.expression->arguments())) {
      const clang::QualType type = argument->getType();
      if (type->isOpenCLSpecificType()) // No variable can hold an image.
        continue;
      const auto [entry, is_new] =
          call.stand_ins.try_emplace(index, function_.fresh_name("argument"));
      if (is_new) {
        function_.declare(type, entry->second);
        active.append(entry->second, " = ", *argument, ", ");
      }
      inactive += fmt::format("{} = {}, ", entry->second, source_.types.zero(type));
    }
    code_.append("if (kc->inactive) ", inactive, "(void)0; else ", active, "(void)0; ");

    const Moved moved{predication_.range(*call.expression)};
    if (!call.expression->getType()->isPointerType()) {
      code_.append(stand_in(*call.expression), moved, "; ");
      return;
    }
    const std::string provenance = function_.fresh_name("provenance");
    function_.declare("kc_object " + provenance);
    code_.append(stand_in(*call.expression, "kc->returned = " + provenance + ", "), moved, "; ",
                 provenance, " = kc->returned; ");
  }

  Predication &predication_;
  Function &function_;
  Source &source_;
  llvm::DenseSet<const clang::Stmt *> seen_;
  Code code_;
};

} // namespace

Code hoist_convergent(Predication &predication, const clang::Stmt *expression) {
  Hoister hoister(predication);
  hoister.hoist(expression);
  return hoister.take();
}

} // namespace kcheck::passes

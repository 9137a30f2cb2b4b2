#include "passes/opencl/analysis/collect.h"
#include "passes/opencl/instrument/predication/predication.h"

namespace kcheck::passes {
namespace {

class Hoister {
public:
  explicit Hoister(Escort &escort)
      : escort_(escort), function_(escort.function), source_(escort.source) {}

  Code take() { return std::move(code_); }

  void hoist(const clang::Stmt *node) {
    if (!escort_.holds(node) || !seen_.insert(node).second)
      return;
    if (!isa<clang::Expr>(node))
      escort_.refuse("a barrier in a statement expression");
    const auto *binary = dyn_cast<clang::BinaryOperator>(node);
    const auto *choice = dyn_cast<clang::ConditionalOperator>(node);
    // With a vector for a condition, both sides always run.
    if (binary != nullptr && binary->isLogicalOp() && !binary->getType()->isVectorType()) {
      hoist_logical(*binary);
    } else if (choice != nullptr && !choice->getCond()->getType()->isVectorType()) {
      hoist_choice(*choice);
    } else if (binary != nullptr && binary->isCommaOp()) {
      hoist(binary->getLHS());
      code_.append("if (!kc->absent) (void)(", escort_.range(*binary->getLHS()), "); ");
      evaluate(stand_in(*binary), *binary->getRHS());
    } else if (llvm::is_contained(escort_.meetings.calls, node)) {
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
    source_.edits.replace(escort_.range(expression), Layer::StandIn, Code("(", ahead, name, ")"));
    return is_void ? "" : name + " = ";
  }

  void evaluate(const std::string &assignment, const clang::Expr &value) {
    hoist(&value);
    code_.append("if (!kc->absent) ", assignment, "(", escort_.range(value), "); ");
  }

  void hoist_logical(const clang::BinaryOperator &logical) {
    const bool is_or = logical.getOpcode() == clang::BO_LOr;
    const std::string assignment = stand_in(logical);
    const unsigned end = escort_.new_point();
    hoist(logical.getLHS());
    code_.append(assignment, is_or ? "1" : "0", "; if (!kc->absent && ", is_or ? "(" : "!(",
                 escort_.range(*logical.getLHS()), ")) ",
                 escort_.part(end, logical, logical.getOpcodeStr().str()));
    evaluate(assignment + "!!", *logical.getRHS());
    code_.append(Escort::resume(end));
  }

  void hoist_choice(const clang::ConditionalOperator &choice) {
    const std::string assignment = stand_in(choice);
    const unsigned otherwise = escort_.new_point();
    const unsigned end = escort_.new_point();
    hoist(choice.getCond());
    code_.append("if (!kc->absent && !(", escort_.range(*choice.getCond()), ")) ",
                 escort_.part(otherwise, choice, "?"));
    evaluate(assignment, *choice.getTrueExpr());
    code_.append("if (!kc->absent) ", escort_.part(end, choice, "?"), Escort::resume(otherwise));
    evaluate(assignment, *choice.getFalseExpr());
    code_.append(Escort::resume(end));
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
    const auto operation = std::ranges::find(function_.operations, &call, &Operation::expression);
    if (operation != function_.operations.end())
      for (Access &access : operation->accesses)
        access.guards.insert(access.guards.begin(), "kc->all_came");
    const bool is_barrier = barrier != function_.barriers.end();
    if (is_barrier)
      barrier->is_escorted = true;
    if (!is_barrier || !barrier->has_flags)
      take_attendance(call, is_barrier ? *barrier->site : *operation->accesses.front().site);
    code_.append(stand_in(call), Moved{escort_.range(call)}, "; ");
  }

  // A copy, a wait or a work-group function needs every work-item's arguments. Unless all came, it
  // gets zeros; skipping it would put a barrier under a condition, which PoCL can miscompile.
  void take_attendance(const clang::CallExpr &call, const Site &site) {
    code_.append("kc_take_attendance(kc, ", site_number(site), "); ");
    for (const clang::Expr *argument : call.arguments()) {
      const TokenRange range = escort_.range(*argument);
      const std::string zero = source_.types.zero(argument->getType());
      if (argument->isIntegerConstantExpr(source_.ast) ||
          argument->IgnoreParenCasts()->isIntegerConstantExpr(source_.ast))
        continue;
      if (!argument->getType()->isEventT()) {
        source_.edits.replace(range, Layer::Outside,
                              Code("(kc->all_came ? (", range, ") : ", zero, ")"));
        continue;
      }
      const std::string assignment = stand_in(*argument);
      code_.append("if (kc->all_came) ", assignment, Moved{range}, "; else ", assignment, zero,
                   "; ");
    }
  }

  // An absent work-item makes the call too, with zeros for arguments.
  void hoist_defined(Call &call) {
    Code present(call.first);
    std::string absent;
    call.first = {};
    for (const auto [index, argument] : llvm::enumerate(call.expression->arguments())) {
      const clang::QualType type = argument->getType();
      if (type->isOpenCLSpecificType()) // No variable can hold an image.
        continue;
      const auto [entry, is_new] =
          call.stand_ins.try_emplace(index, function_.fresh_name("argument"));
      if (is_new) {
        function_.declare(type, entry->second);
        present.append(entry->second, " = ", escort_.range(*argument), ", ");
      }
      absent += fmt::format("{} = {}, ", entry->second, source_.types.zero(type));
    }
    code_.append("if (kc->absent) ", absent, "(void)0; else ", present, "(void)0; ");

    const Moved moved{escort_.range(*call.expression)};
    if (!call.expression->getType()->isPointerType()) {
      code_.append(stand_in(*call.expression), moved, "; ");
      return;
    }
    const std::string origin = function_.fresh_name("origin");
    function_.declare("kc_object " + origin);
    code_.append(stand_in(*call.expression, "kc->returned = " + origin + ", "), moved, "; ", origin,
                 " = kc->returned; ");
  }

  Escort &escort_;
  Function &function_;
  Source &source_;
  llvm::DenseSet<const clang::Stmt *> seen_;
  Code code_;
};

} // namespace

Code hoist_meetings(Escort &escort, const clang::Stmt *expression) {
  Hoister hoister(escort);
  hoister.hoist(expression);
  return hoister.take();
}

} // namespace kcheck::passes

#include "passes/opencl/analysis/conditions.h"

#include "passes/opencl/frontend/builtins.h"
#include "passes/opencl/frontend/lvalue.h"
#include "passes/opencl/frontend/syntax.h"

namespace kcheck::passes {
namespace {

// Keeps a chain of nested conditions linear.
constexpr unsigned most_nodes = 256;

void gather(const clang::Stmt &node, Operands &operands, unsigned &budget) {
  const auto *expression = dyn_cast<clang::Expr>(&node);
  const auto *call = dyn_cast<clang::CallExpr>(&node);
  if (const clang::VarDecl *variable = expression ? variable_named(*expression) : nullptr) {
    operands.variables.push_back(variable);
    return;
  }
  const auto *member = dyn_cast<clang::MemberExpr>(&node);
  const auto *unary = dyn_cast<clang::UnaryOperator>(&node);
  if (budget == 0 || isa<clang::ArraySubscriptExpr>(node) || (member && member->isArrow()) ||
      (unary && unary->getOpcode() == clang::UO_Deref)) {
    operands.has_others = true;
    return;
  }
  --budget;
  operands.has_others |= call != nullptr && !is_repeatable(*call);
  for (const clang::Stmt *child : evaluated_children(node))
    gather(*child, operands, budget);
}

} // namespace

Operands operands_of(const clang::Expr &expression) {
  Operands operands;
  unsigned budget = most_nodes;
  gather(expression, operands, budget);
  return operands;
}

bool always_holds(const clang::Expr &condition, const clang::ASTContext &ast) {
  const auto *comparison = dyn_cast<clang::BinaryOperator>(condition.IgnoreParenImpCasts());
  if (comparison == nullptr || !comparison->isRelationalOp())
    return false;
  const clang::QualType type = comparison->getLHS()->IgnoreParenImpCasts()->getType();
  const std::optional<llvm::APSInt> bound = comparison->getRHS()->getIntegerConstantExpr(ast);
  if (!type->isIntegerType() || !bound || (type->isSignedIntegerType() && bound->isUnsigned()))
    return false;
  const clang::BinaryOperatorKind kind = comparison->getOpcode();
  const bool rises = kind == clang::BO_LT || kind == clang::BO_LE;
  const auto farthest = rises ? llvm::APSInt::getMaxValue : llvm::APSInt::getMinValue;
  const int order = llvm::APSInt::compareValues(
      farthest(ast.getIntWidth(type), type->isUnsignedIntegerType()), *bound);
  return order == 0 ? kind == clang::BO_LE || kind == clang::BO_GE : (order < 0) == rises;
}

} // namespace kcheck::passes

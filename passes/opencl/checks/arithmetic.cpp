#include "passes/opencl/checks/checks.h"

#include "passes/opencl/analysis/collect.h"

namespace kcheck::passes {
namespace {

bool may_divide_by_zero(const clang::BinaryOperator &binary, const clang::ASTContext &ast) {
  constexpr std::array divisions{clang::BO_Div, clang::BO_Rem, clang::BO_DivAssign,
                                 clang::BO_RemAssign};
  const clang::Expr &divisor = *binary.getRHS();
  if (!llvm::is_contained(divisions, binary.getOpcode()) ||
      !divisor.getType()->hasIntegerRepresentation())
    return false;
  clang::Expr::EvalResult constant;
  if (!divisor.EvaluateAsRValue(constant, ast))
    return true;
  const auto is_zero = [](const clang::APValue &value) {
    return !value.isInt() || value.getInt().isZero();
  };
  const clang::APValue &value = constant.Val;
  return value.isVector() ? std::any_of(&value.getVectorElt(0),
                                        &value.getVectorElt(0) + value.getVectorLength(), is_zero)
                          : is_zero(value);
}

// As in `N ? 8 / N : 1`, which never divides by 0, and may have to stay a constant.
bool is_folded_away(const Function &function, const clang::BinaryOperator &division) {
  if (!division.getRHS()->isEvaluatable(function.source.ast))
    return false;
  for (const clang::Expr *around = &division; around != nullptr;
       around = dyn_cast_or_null<clang::Expr>(function.parents().getParent(around)))
    if (around->getType()->isIntegerType() && around->isIntegerConstantExpr(function.source.ast))
      return true;
  return false;
}

} // namespace

Match match_arithmetic(const Function &function, const clang::Expr &expression) {
  const auto *binary = dyn_cast<clang::BinaryOperator>(&expression);
  if (binary == nullptr || !may_divide_by_zero(*binary, function.source.ast) ||
      is_folded_away(function, *binary))
    return {};
  return {binary->getRHS(), Site::Kind::Division};
}

void check_arithmetic(Program &program) {
  std::set<std::pair<const Source *, std::string>> defined;
  for (Function &function : program.functions)
    for (const Matched &division : function.matched) {
      if (division.check != &Checks::arithmetic || program.proven_sites.contains(division.site))
        continue;
      Source &source = function.source;
      const clang::Expr &divisor = *division.operand;
      const std::string type = source.types.name(divisor.getType());
      std::string name = "kc_divisor_" + type;
      std::ranges::replace(name, ' ', '_');
      if (defined.emplace(&source, name).second)
        source.edits.before.append(
            fmt::format("KC_{}_DIVISOR({}, {})\n",
                        divisor.getType()->isVectorType() ? "VECTOR" : "SCALAR", name, type));
      source.edits.replace(divisor, Layer::Outside,
                           Code(name, "(kc, ", site_number(*division.site), ", (", divisor, "))"));
    }
  if (defined.empty())
    program.library.files.erase("arithmetic.cl");
}

} // namespace kcheck::passes

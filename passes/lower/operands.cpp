#include "passes/lower/operands.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::passes {

std::string pointer_name(const Access &access) {
  return fmt::format("kc_p{}", access.site->number);
}

std::string index_name(const Access &access, std::size_t subscript) {
  return fmt::format("kc_i{}_{}", access.site->number, subscript);
}

std::string value_name(const Operation &operation) {
  return fmt::format("kc_v{}", operation.accesses.front().site->number);
}

bool is_constant_argument(const Function &function, const clang::Expr &argument) {
  return argument.getType()->isIntegralOrEnumerationType() &&
         argument.isIntegerConstantExpr(function.source.ast);
}

std::string argument_text(const Function &function, const Operation &operation, unsigned argument) {
  const clang::Expr &value = *cast<clang::CallExpr>(operation.expression)->getArg(argument);
  if (is_constant_argument(function, value))
    return llvm::toString(value.EvaluateKnownConstInt(function.source.ast), 10) + "L";
  return fmt::format("kc_a{}_{}", operation.accesses.front().site->number, argument);
}

std::string address_text(const Function &function, const Access &access) {
  return function.source.types.address(pointer_name(access), access.space);
}

std::string element_bytes_text(const Function &function, const Access &access) {
  const clang::QualType type = access.target.type;
  // Only the driver knows how large its pointers, events and the structs that hold them are.
  if (type->isArithmeticType() || type->isVectorType())
    return std::to_string(function.source.ast.getTypeSizeInChars(type).getQuantity());
  return fmt::format("sizeof *{}", pointer_name(access));
}

std::string bytes_text(const Function &function, const Operation &operation, const Access &access) {
  std::string element = element_bytes_text(function, access);
  if (!access.use)
    return element;
  const PointerUse &use = *access.use;
  if (use.count_argument)
    return fmt::format(
        "kc_span({}, {}, {})", argument_text(function, operation, *use.count_argument),
        use.stride_argument ? argument_text(function, operation, *use.stride_argument) : "1",
        element);
  return use.elements == 1 ? element : fmt::format("{} * {}", use.elements, element);
}

std::vector<Run> runs_of(const Function &function, const Operation &operation,
                         const Access &access) {
  const Lvalue &target = access.target;
  const auto *vector = target.type->getAs<clang::VectorType>();
  if (vector == nullptr)
    return {{"", bytes_text(function, operation, access)}};
  const std::uint64_t lane_bytes =
      function.source.ast.getTypeSizeInChars(vector->getElementType()).getQuantity();
  if (target.lane_is_subscript)
    return {
        {fmt::format(" + {} * {}", index_name(access, target.subscripts.size() - 1), lane_bytes),
         std::to_string(lane_bytes)}};
  if (target.lanes.empty())
    return {{"", std::to_string(vector->getNumElements() * lane_bytes)}};
  std::vector<Run> runs;
  const auto &lanes = target.lanes;
  for (std::size_t first = 0, end = 1; first < lanes.size(); first = end++) {
    while (end < lanes.size() && lanes[end] == lanes[end - 1] + 1)
      ++end;
    runs.push_back({lanes[first] == 0 ? "" : fmt::format(" + {}", lanes[first] * lane_bytes),
                    std::to_string((end - first) * lane_bytes), first * lane_bytes});
  }
  return runs;
}

std::uint64_t granule_of(const Function &function, const Access &access) {
  const Lvalue &target = access.target;
  const auto *vector = target.type->getAs<clang::VectorType>();
  const bool is_partial = vector != nullptr && (!target.lanes.empty() || target.lane_is_subscript ||
                                                vector->getNumElements() == 3);
  const clang::QualType part = is_partial ? vector->getElementType() : target.type;
  return llvm::MinAlign(target.alignment,
                        function.source.ast.getTypeSizeInChars(part).getQuantity());
}

std::string flags_text(const Function &function, const Barrier &barrier) {
  if (barrier.has_flags && !is_constant_argument(function, *barrier.call->getArg(0)))
    return fmt::format("kc_flags{}", barrier.site->number);
  const Fences fences = barrier.site->fences;
  if (fences.local && fences.global)
    return "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";
  if (fences.local || fences.global)
    return fences.local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
  return "0";
}

} // namespace kcheck::passes

#include "passes/opencl/instrument/operands.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::passes {
namespace {

const clang::ASTContext &ast_of(const Access &access) { return access.operation->source->ast; }

} // namespace

std::string pointer_name(const Access &access) {
  return fmt::format("kc_p{}", access.site->number);
}

std::string index_name(const Access &access, std::size_t subscript) {
  return fmt::format("kc_i{}_{}", access.site->number, subscript);
}

std::string value_name(const Operation &operation) {
  return fmt::format("kc_v{}", operation.site().number);
}

std::string stride_name(const Access &access) { return fmt::format("kc_s{}", access.site->number); }

bool is_constant_argument(const Source &source, const clang::Expr &argument) {
  return argument.getType()->isIntegralOrEnumerationType() &&
         argument.isIntegerConstantExpr(source.ast);
}

std::string argument_text(const Operation &operation, unsigned argument) {
  const clang::Expr &value = *cast<clang::CallExpr>(operation.expression)->getArg(argument);
  if (is_constant_argument(*operation.source, value))
    return llvm::toString(value.EvaluateKnownConstInt(operation.source->ast), 10) + "L";
  return fmt::format("kc_a{}_{}", operation.site().number, argument);
}

std::string address_text(const Access &access) {
  return access.operation->source->types.address(pointer_name(access), access.space);
}

std::string element_bytes_text(const Access &access) {
  const clang::QualType type = access.target.type;
  // Only the driver knows how large its pointers, events and the structs that hold them are.
  if (type->isArithmeticType() || type->isVectorType())
    return std::to_string(bytes_of(type, ast_of(access)));
  return fmt::format("sizeof *{}", pointer_name(access));
}

std::string stride_text(const Access &side) {
  return side.use.stride_argument ? argument_text(*side.operation, *side.use.stride_argument) : "1";
}

std::string bytes_text(const Access &access) {
  std::string element = element_bytes_text(access);

  const PointerUse &use = access.use;
  const Operation &operation = *access.operation;
  if (use.size_argument)
    return argument_text(operation, *use.size_argument);
  if (use.is_interleaved && use.elements > 1)
    return fmt::format("({} * {} + 1) * {}", use.elements - 1, stride_name(access), element);
  if (use.count_argument)
    return fmt::format("kc_span({}, {}, {})", argument_text(operation, *use.count_argument),
                       stride_text(access), element);
  return use.elements == 1 ? element : fmt::format("{} * {}", use.elements, element);
}

std::string trial_store_text(const Operation &operation, std::string_view room) {
  Source &source = *operation.source;
  const auto &call = *cast<clang::CallExpr>(operation.expression);
  const Access &access = operation.accesses.front();
  const PointerUse &use = access.use;
  const unsigned stored = use.value_argument.value_or(0);
  const std::string value = argument_text(operation, stored);
  const auto room_for = [&](clang::QualType type) {
    return fmt::format("({}){}",
                       source.types.name(source.ast.getPointerType(source.types.value_type(type))),
                       room);
  };
  if (use.is_interleaved)
    return fmt::format("*{} = {}", room_for(call.getArg(stored)->getType()), value);
  // The built-in itself knows best how it rounds to half.
  return fmt::format("{}({}, {}{})", access.site->builtin, value, use.offset_argument ? "0, " : "",
                     room_for(access.target.type));
}

std::vector<Run> runs_of(const Access &access) {
  const Lvalue &target = access.target;
  const auto *vector = target.type->getAs<clang::VectorType>();
  if (access.use.is_interleaved) {
    const std::uint64_t size = bytes_of(target.type, ast_of(access));
    std::vector<Run> runs;
    for (std::uint64_t at = 0; at < access.use.elements * size; at += size)
      runs.push_back(
          {fmt::format(" + {} * {}", at, stride_name(access)), std::to_string(size), at});
    return runs;
  }
  if (vector == nullptr)
    return {{"", bytes_text(access)}};
  const std::uint64_t lane_bytes = bytes_of(vector->getElementType(), ast_of(access));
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

std::uint64_t granule_of(const Access &access) {
  const Lvalue &target = access.target;
  const auto *vector = target.type->getAs<clang::VectorType>();
  const bool is_partial =
      vector != nullptr && (target.selects_lanes() || vector->getNumElements() == 3);
  const clang::QualType part = is_partial ? vector->getElementType() : target.type;
  return llvm::MinAlign(target.alignment, bytes_of(part, ast_of(access)));
}

std::string flags_text(const Function &function, const Barrier &barrier) {
  if (barrier.has_flags && !is_constant_argument(function.source, *barrier.call->getArg(0)))
    return fmt::format("kc_flags{}", barrier.site->number);
  const Fences fences = barrier.site->fences;
  if (fences.local && fences.global)
    return "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";
  if (fences.local || fences.global)
    return fences.local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
  return "0";
}

} // namespace kcheck::passes

#include "passes/opencl/checks/checks.h"
#include "passes/opencl/instrument/operands.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::passes {
namespace {

const char *forbidding_flags(const Access &access) {
  const AccessKind kind = access.site->access;
  if (access.space == Space::Private || access.space == Space::Local)
    return "0";
  if (kind == AccessKind::Read || kind == AccessKind::AtomicRead)
    return "KC_FORBIDS_READS";
  return reads(*access.site) ? "KC_FORBIDS_READS | KC_FORBIDS_WRITES" : "KC_FORBIDS_WRITES";
}

void guard(const Function &function, const Operation &operation, Access &access) {
  const Lvalue &target = access.target;
  const std::string site = site_number(*access.site);
  for (const auto [number, subscript] : llvm::enumerate(target.subscripts))
    access.guards.push_back(fmt::format("kc_below(kc, {}, {}, {}, {})", site, number,
                                        index_name(access, number), subscript.extent));
  if (target.pointer == nullptr && !target.may_leave_variable)
    return;

  const std::string address = address_text(function, access);
  std::string inside = fmt::format("kc_inside(kc, {}, {}, {}, {}, {}, {})", site, access.origin,
                                   address, bytes_text(function, operation, access),
                                   target.alignment, forbidding_flags(access));
  const PointerUse use = access.use.value_or(PointerUse{});
  if (const auto count = use.count_argument ? use.count_argument : use.size_argument)
    inside = fmt::format("({} == 0 || {})", argument_text(function, operation, *count), inside);
  access.guards.push_back(inside);
  if (target.alignment > 1 && (access.may_be_recast || use.aligned_elements > 1))
    access.guards.push_back(fmt::format("kc_aligned(kc, {}, {}, {}, {})", site, access.origin,
                                        address, target.alignment));
}

// No variable can hold an image, so its expression is a name and can be repeated.
void guard_image(Function &function, const ImageAccess &access) {
  Source &source = function.source;
  const clang::CallExpr &call = *access.call;
  const TokenRange image = source.tokens.range_of(*call.getArg(0));
  Code code("(");
  std::vector<std::string> arguments;
  for (const clang::Expr *argument : llvm::drop_begin(call.arguments())) {
    function.declare(argument->getType(), arguments.emplace_back(function.fresh_name("pixel")));
    code.append(arguments.back(), " = ", source.tokens.range_of(*argument), ", ");
  }
  code.append("kc_in_image(kc, ", site_number(*access.site));
  const std::vector<std::string> extents = image_extents(call.getArg(0)->getType());
  for (std::size_t d = 0; d < 3; ++d)
    if (d >= extents.size())
      code.append(", 0, 1");
    else
      code.append(", ", arguments.front(), extents.size() > 1 ? fmt::format(".s{}", d) : "", ", ",
                  extents[d], "(", image, ")");
  code.append(") ? ", access.site->builtin, "(", image, ", ", llvm::join(arguments, ", "),
              ") : ", source.types.zero(call.getType()), ")");
  source.edits.replace(source.tokens.range_of(call), Layer::Value, code);
}

} // namespace

void check_bounds(Program &program) {
  program.library.insert("bounds.cl");
  for (Function &function : program.functions) {
    for (Operation &operation : function.operations)
      for (Access &access : operation.accesses)
        if (!program.proven_sites.contains(access.site))
          guard(function, operation, access);
    for (const ImageAccess &access : function.image_accesses)
      guard_image(function, access);
  }
}

} // namespace kcheck::passes

#include "passes/checks.h"
#include "passes/lower/operands.h"

namespace kcheck::passes {
namespace {

void guard(const Function &function, const Operation &operation, Access &access) {
  const Lvalue &target = access.target;
  const std::string site = site_number(*access.site);
  for (const auto [number, subscript] : llvm::enumerate(target.subscripts))
    access.guards.push_back(fmt::format("kc_below(kc, {}, {}, {}, {})", site, number,
                                        index_name(access, number), subscript.extent));
  if (target.pointer == nullptr && !target.may_leave_variable)
    return;

  const std::string address = address_text(function, access);
  std::string inside = fmt::format("kc_inside(kc, {}, {}, {}, {})", site, access.origin, address,
                                   bytes_text(function, operation, access));
  const PointerUse use = access.use.value_or(PointerUse{});
  if (use.count_argument)
    inside = fmt::format("({} == 0 || {})", argument_text(function, operation, *use.count_argument),
                         inside);
  access.guards.push_back(inside);
  if (target.alignment > 1 && (access.may_be_recast || use.aligned_elements > 1))
    access.guards.push_back(fmt::format("kc_aligned(kc, {}, {}, {}, {})", site, access.origin,
                                        address, target.alignment));
}

} // namespace

void check_bounds(Program &program) {
  program.library.insert("bounds.cl");
  for (Function &function : program.functions)
    for (Operation &operation : function.operations)
      for (Access &access : operation.accesses)
        guard(function, operation, access);
}

} // namespace kcheck::passes

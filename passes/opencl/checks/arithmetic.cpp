#include "passes/opencl/checks/checks.h"

namespace kcheck::passes {

void check_arithmetic(Program &program) {
  std::set<std::pair<const Source *, std::string>> defined;
  for (Function &function : program.functions)
    for (const Division &division : function.divisions) {
      if (program.proven_sites.contains(division.site))
        continue;
      Source &source = function.source;
      const clang::Expr &divisor = *division.expression->getRHS();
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

// A driver's time to build grows far faster than the branches in a function. So in a large kernel
// an access and its checks become one call, of a function that all accesses of that shape share:
//   (kc_p1 = &a[i], kc_access0(kc, kc_at + 1, &kc_of_a, kc_p1))
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// A generated variable that the checks of an operation read.
struct Operand {
  std::string name;
  clang::QualType type;
};

class Outlines {
public:
  explicit Outlines(Program &program);

  [[nodiscard]] bool are_wanted_in(const Function &function) const {
    return linkages_.contains(&function);
  }
  // A call that does what `checked` does, or nothing if that cannot leave its function.
  std::optional<std::string> call_for(Function &function, const Access &access, const Code &checked,
                                      clang::QualType result, llvm::ArrayRef<Operand> operands);

private:
  llvm::DenseMap<const Function *, std::string_view> linkages_;
  std::map<std::pair<const Source *, std::string>, std::string> names_; // By definition.
};

bool has_checks(const Operation &operation);

} // namespace kcheck::passes

#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Walks a function's body in the order that it runs, and fills in its sites and all that refers to
// them. Code that never runs, such as the operand of `sizeof`, is passed over. A construct that
// kcheck does not know becomes a site that reports it as unchecked.
void collect_sites(Program &program, Function &function);

struct Match {
  const clang::Expr *operand = nullptr; // The part to test and to underline; null for no match.
  Site::Kind kind = Site::Kind::Other;
};

// Each check that is on sees every expression that runs. One that it matches gets a site, and is
// listed in Function::matched for the check's pass.
#define CHECK(name, ...)                                                                           \
  Match match_##name(const Function &function, const clang::Expr &expression);
#include "runtime/common/checks.def"

} // namespace kcheck::passes

// Where the work-items of one group may hold different values, or take different paths. One walk,
// regardless of the order of statements and of who calls. Loops must have their guards by now,
// since what a cut loop leaves behind differs too.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

struct Variation {
  llvm::DenseSet<const clang::Stmt *> values;
  // The calls and `return`s that only part of the work-items in their function may come to, for
  // other reasons than an earlier `return`.
  llvm::DenseSet<const clang::Stmt *> paths;
};

Variation find_variation(Program &program);

} // namespace kcheck::passes

// Parses a source with its watches written into it, each as `if (COND) (void)(EXPR);`.
#pragma once

#include "passes/opencl/frontend/unit.h"

namespace kcheck::passes {

using Parser = llvm::function_ref<std::unique_ptr<Unit>(std::vector<Insertion>)>;

// `plain` is the source without them, and has no errors. A watch that cannot be had is left out,
// and its outcome says why.
std::unique_ptr<Unit> with_watches(std::unique_ptr<Unit> plain, Parser parse,
                                   llvm::ArrayRef<Watch> watches,
                                   std::vector<WatchOutcome> &outcomes);

// The expression that one of those statements shows, after its conversions.
inline const clang::Expr &shown_by(const clang::IfStmt &watch) {
  return *cast<clang::CastExpr>(watch.getThen())->getSubExpr();
}

} // namespace kcheck::passes

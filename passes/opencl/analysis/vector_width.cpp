#include "passes/opencl/analysis/vector_width.h"

#include "passes/opencl/frontend/builtins.h"

namespace kcheck::passes {
namespace {

bool rounds_one_way(llvm::StringRef builtin) {
  constexpr std::array names{"clamp", "fabs", "floor", "fma", "fmax",
                             "fmin",  "mad",  "max",   "min", "select"};
  return llvm::is_contained(names, builtin) || builtin.starts_with("convert_") ||
         builtin.starts_with("vload");
}

bool may_depend(const clang::Stmt &node) {
  if (const auto *binary = dyn_cast<clang::BinaryOperator>(&node);
      binary != nullptr && binary->getRHS()->getType()->hasFloatingRepresentation() &&
      (binary->getOpcode() == clang::BO_Div || binary->getOpcode() == clang::BO_DivAssign))
    return true;
  const auto *call = dyn_cast<clang::CallExpr>(&node);
  if (const clang::FunctionDecl *callee = call != nullptr ? call->getDirectCallee() : nullptr;
      callee != nullptr && is_builtin(*callee) &&
      (callee->getName().contains("sub_group") ||
       (call->getType()->hasFloatingRepresentation() && !rounds_one_way(callee->getName()))))
    return true;
  return llvm::any_of(node.children(), [](const clang::Stmt *child) {
    return child != nullptr && may_depend(*child);
  });
}

} // namespace

bool may_depend_on_vector_width(const clang::FunctionDecl &function) {
  return function.hasAttr<clang::VecTypeHintAttr>() ||
         function.hasAttr<clang::OpenCLIntelReqdSubGroupSizeAttr>() ||
         may_depend(*function.getBody());
}

} // namespace kcheck::passes

#include "passes/parse/conversions.h"

#include <clang/Basic/Builtins.h>

namespace kcheck::passes {
namespace {

void add_in(clang::Stmt &node, clang::ASTContext &ast) {
  for (clang::Stmt *child : node.children())
    if (child != nullptr)
      add_in(*child, ast);
  auto *call = dyn_cast<clang::CallExpr>(&node);
  if (call == nullptr ||
      !llvm::is_contained(
          {clang::Builtin::BIto_global, clang::Builtin::BIto_local, clang::Builtin::BIto_private},
          call->getBuiltinCallee()))
    return;
  if (clang::Expr *pointer = call->getArg(0); pointer->isGLValue())
    call->setArg(0, clang::ImplicitCastExpr::Create(ast, pointer->getType().getUnqualifiedType(),
                                                    clang::CK_LValueToRValue, pointer, nullptr,
                                                    clang::VK_PRValue, {}));
}

} // namespace

void add_missing_conversions(clang::ASTContext &ast) {
  if (!ast.getLangOpts().OpenCLGenericAddressSpace)
    return;
  for (clang::Decl *declaration : ast.getTranslationUnitDecl()->decls())
    if (declaration->hasBody())
      add_in(*declaration->getBody(), ast);
}

} // namespace kcheck::passes

#include "passes/opencl/frontend/conversions.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

namespace kcheck::passes {
namespace {

void convert_pointer_argument(clang::CallExpr &call, clang::ASTContext &ast) {
  if (!llvm::is_contained(
          {clang::Builtin::BIto_global, clang::Builtin::BIto_local, clang::Builtin::BIto_private},
          call.getBuiltinCallee()))
    return;
  if (clang::Expr *pointer = call.getArg(0); pointer->isGLValue())
    call.setArg(0, clang::ImplicitCastExpr::Create(ast, pointer->getType().getUnqualifiedType(),
                                                   clang::CK_LValueToRValue, pointer, nullptr,
                                                   clang::VK_PRValue, {}));
}

clang::CallExpr *as_call(clang::AtomicExpr &atomic, clang::ASTContext &ast) {
  llvm::SmallVector<clang::Expr *> arguments(atomic.getSubExprs(),
                                             atomic.getSubExprs() + atomic.getNumSubExprs());
  llvm::sort(arguments, [&](const clang::Expr *a, const clang::Expr *b) {
    return ast.getSourceManager().isBeforeInTranslationUnit(a->getBeginLoc(), b->getBeginLoc());
  });
  const clang::SourceLocation at = atomic.getBuiltinLoc();
  const clang::QualType type = ast.getFunctionNoProtoType(atomic.getType());
  auto *const function = clang::FunctionDecl::Create(ast, ast.getTranslationUnitDecl(), at, at,
                                                     &ast.Idents.get(atomic.getOpAsString()), type,
                                                     nullptr, clang::SC_Extern);
  function->setImplicit();
  auto *const name =
      clang::DeclRefExpr::Create(ast, {}, {}, function, false, at, type, clang::VK_PRValue);
  return clang::CallExpr::Create(ast, name, arguments, atomic.getType(), clang::VK_PRValue,
                                 atomic.getRParenLoc(), {});
}

// The node that the passes know in place of `node`, which may be `node` itself.
clang::Stmt *usual_form(clang::Stmt &node, clang::ASTContext &ast) {
  if (auto *atomic = dyn_cast<clang::AtomicExpr>(&node))
    return as_call(*atomic, ast);
  // These two wrap a `__builtin_bit_cast` of a value. In C nothing needs cleaning up.
  if (isa<clang::ExprWithCleanups, clang::MaterializeTemporaryExpr>(node))
    return *node.child_begin();
  if (auto *bits = dyn_cast<clang::BuiltinBitCastExpr>(&node);
      bits != nullptr && !bits->getSubExpr()->getType()->isArrayType())
    return new (ast) clang::AsTypeExpr(bits->getSubExpr(), bits->getType(), clang::VK_PRValue,
                                       clang::OK_Ordinary, bits->getBeginLoc(), bits->getEndLoc());
  auto *real = dyn_cast<clang::UnaryOperator>(&node);
  if (real != nullptr && real->getOpcode() == clang::UO_Real &&
      !real->getSubExpr()->getType()->isAnyComplexType())
    return new (ast) clang::ParenExpr(real->getBeginLoc(), real->getEndLoc(), real->getSubExpr());
  return &node;
}

void regularise(clang::Stmt &node, clang::ASTContext &ast) {
  for (clang::Stmt *&child : node.children())
    if (child != nullptr) {
      regularise(*child, ast);
      child = usual_form(*child, ast);
    }
  if (auto *call = dyn_cast<clang::CallExpr>(&node))
    convert_pointer_argument(*call, ast);
}

} // namespace

void regularise_bodies(clang::ASTContext &ast) {
  for (clang::Decl *declaration : ast.getTranslationUnitDecl()->decls())
    if (declaration->hasBody())
      regularise(*declaration->getBody(), ast);
}

} // namespace kcheck::passes

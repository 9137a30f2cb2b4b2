#include "passes/opencl/frontend/watch_effects.h"

#include "passes/opencl/analysis/collect.h"

namespace kcheck::passes {
namespace {

bool is_harmless(const clang::CallExpr &call) {
  const Builtin builtin = describe_builtin(call);
  const auto only_reads = [](const PointerUse &use) {
    return use.kind == AccessKind::Read || use.kind == AccessKind::AtomicRead;
  };
  const llvm::StringRef name = call.getDirectCallee()->getName();
  // Those of a sub-group wait for all its work-items.
  const bool waits = name.contains("sub_group_") && !name.starts_with("get_");
  return llvm::is_contained({Builtin::Kind::Plain, Builtin::Kind::Memory, Builtin::Kind::Cast},
                            builtin.kind) &&
         llvm::all_of(builtin.pointers, only_reads) && !call.getType()->isVoidType() && !waits;
}

class EffectFinder {
public:
  explicit EffectFinder(const clang::ASTContext &ast) : ast_(ast) {}

  // A callee may change its own variables.
  std::string find(const clang::Stmt &node, const clang::FunctionDecl *callee) {
    if (const clang::Expr *changed = changed_by(node)) {
      const Lvalue target = describe_lvalue(*changed, ast_);
      if (callee == nullptr)
        return "it changes a value, which a watch may not";
      if (target.variable == nullptr || space_of(target.type) != Space::Private)
        return fmt::format("it calls `{}`, which writes to memory", callee->getNameAsString());
    }
    if (const auto *call = dyn_cast<clang::CallExpr>(&node))
      if (std::string effect = find_in_call(*call); !effect.empty())
        return effect;
    if (callee == nullptr &&
        isa<clang::ReturnStmt, clang::GotoStmt, clang::BreakStmt, clang::ContinueStmt>(node))
      return "it jumps, which a watch may not";
    for (const clang::Stmt *child : evaluated_children(node))
      if (std::string effect = find(*child, callee); !effect.empty())
        return effect;
    return {};
  }

private:
  std::string find_in_call(const clang::CallExpr &call) {
    const clang::FunctionDecl *callee = call.getDirectCallee();
    if (callee == nullptr)
      return "it calls a block";
    if (callee->hasBody())
      return seen_.insert(callee->getCanonicalDecl()).second ? find(*callee->getBody(), callee)
                                                             : "";
    return is_builtin(*callee) && is_harmless(call)
               ? ""
               : fmt::format("it calls `{}`, which may have side effects",
                             callee->getNameAsString());
  }

  const clang::ASTContext &ast_;
  llvm::DenseSet<const clang::FunctionDecl *> seen_;
};

} // namespace

std::string side_effect_in(const clang::Stmt &node, const clang::ASTContext &ast) {
  return EffectFinder(ast).find(node, nullptr);
}

} // namespace kcheck::passes

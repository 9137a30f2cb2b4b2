#include "passes/opencl/analysis/foreign_pointers.h"

namespace kcheck::passes {
namespace {

bool holds_pointer(clang::QualType type) {
  const clang::Type &element = *type->getBaseElementTypeUnsafe();
  const clang::RecordDecl *record = element.getAsRecordDecl();
  return element.isPointerType() ||
         (record != nullptr && llvm::any_of(record->fields(), [](const clang::FieldDecl *field) {
            return holds_pointer(field->getType());
          }));
}

bool leads_to_pointer(clang::QualType type) {
  return type->isPointerType() && holds_pointer(type->getPointeeType());
}

bool disguises_pointer(const clang::Stmt *node) {
  if (node == nullptr)
    return false;
  if (const auto *member = dyn_cast<clang::MemberExpr>(node);
      member != nullptr && holds_pointer(member->getType()) &&
      cast<clang::RecordDecl>(member->getMemberDecl()->getDeclContext())->isUnion())
    return true;
  if (const auto *change = dyn_cast<clang::CastExpr>(node)) {
    const clang::CastKind kind = change->getCastKind();
    if (kind == clang::CK_IntegralToPointer ||
        ((kind == clang::CK_BitCast || kind == clang::CK_AddressSpaceConversion) &&
         (leads_to_pointer(change->getType()) ||
          leads_to_pointer(change->getSubExpr()->getType()))))
      return true;
  }
  return llvm::any_of(node->children(), disguises_pointer);
}

bool shares_pointer(const Operation &operation) {
  return llvm::any_of(operation.accesses, [](const Access &access) {
    return access.space != Space::Private && holds_pointer(access.target.type);
  });
}

bool carries_pointer(const clang::ParmVarDecl *parameter) {
  return parameter->getType()->isRecordType() && holds_pointer(parameter->getType());
}

} // namespace

bool may_get_foreign_pointer(const Function &function) {
  return llvm::any_of(function.operations, shares_pointer) ||
         disguises_pointer(function.declaration.getBody()) ||
         (function.is_kernel() && llvm::any_of(function.declaration.parameters(), carries_pointer));
}

} // namespace kcheck::passes

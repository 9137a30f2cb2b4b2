#include "passes/opencl/frontend/types.h"

namespace kcheck::passes {
namespace {

void remove_data(clang::QualType type, std::uint64_t at, const clang::ASTContext &ast,
                 llvm::BitVector &bytes) {
  if (const clang::RecordDecl *record = type->getAsRecordDecl()) {
    for (const clang::FieldDecl *field : record->fields())
      remove_data(field->getType(), at + ast.getFieldOffset(field) / ast.getCharWidth(), ast,
                  bytes);
  } else if (const clang::ConstantArrayType *array = ast.getAsConstantArrayType(type)) {
    const clang::QualType element = array->getElementType();
    for (std::uint64_t index = 0; index < array->getZExtSize(); ++index)
      remove_data(element, at + index * bytes_of(element, ast), ast, bytes);
  } else if (const auto *vector = type->getAs<clang::VectorType>()) {
    bytes.reset(at, at + vector->getNumElements() * bytes_of(vector->getElementType(), ast));
  } else if (!type->isIncompleteType()) {
    bytes.reset(at, at + bytes_of(type, ast));
  }
}

} // namespace

llvm::BitVector padding_of(clang::QualType type, const clang::ASTContext &ast) {
  llvm::BitVector padding(bytes_of(type, ast), true);
  remove_data(type, 0, ast, padding);
  return padding;
}

Space space_of(clang::QualType type) {
  switch (type.getAddressSpace()) {
  case clang::LangAS::opencl_global:
    return Space::Global;
  case clang::LangAS::opencl_constant:
    return Space::Constant;
  case clang::LangAS::opencl_local:
    return Space::Local;
  case clang::LangAS::opencl_generic:
    return Space::Generic;
  default:
    return Space::Private;
  }
}

bool has_part(clang::QualType type, bool (clang::Type::*test)() const) {
  const clang::Type &element = *type->getBaseElementTypeUnsafe();
  const clang::RecordDecl *record = element.getAsRecordDecl();
  return std::invoke(test, *type) || std::invoke(test, element) ||
         (record != nullptr && llvm::any_of(record->fields(), [&](const clang::FieldDecl *field) {
            return has_part(field->getType(), test);
          }));
}

const clang::TagDecl *local_tag_in(clang::QualType type) {
  while (type->isPointerType() || type->isArrayType())
    type = type->isPointerType() ? type->getPointeeType()
                                 : type->castAsArrayTypeUnsafe()->getElementType();
  const clang::TagDecl *tag = type->getAsTagDecl();
  return tag != nullptr && tag->getParentFunctionOrMethod() != nullptr ? tag : nullptr;
}

} // namespace kcheck::passes

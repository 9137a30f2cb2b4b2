// OpenCL C's types, as generated code spells them.
#pragma once

#include "passes/opencl/emit/edits.h"
#include "passes/opencl/frontend/types.h"

namespace kcheck::passes {

class TypeSpeller {
public:
  // Structs and enums with no name get one, by an edit.
  TypeSpeller(const clang::ASTContext &ast, const Tokens &tokens, Edits &edits)
      : ast_(ast), tokens_(tokens), edits_(edits) {}

  // Typedefs are resolved, since a variable may hide their names. `core`, if given, stands for the
  // type that a pointer points to.
  std::string declare(clang::QualType type, std::string declarator, std::string_view core = {});
  // The type of a value: no qualifiers, no address space.
  std::string name(clang::QualType type) { return declare(value_type(type), ""); }
  std::string zero(clang::QualType type);
  // A pointer as an integer that compares with the bases of objects.
  [[nodiscard]] std::string address(std::string_view pointer, Space space) const;

  [[nodiscard]] clang::QualType value_type(clang::QualType type) const {
    return type.getCanonicalType().getUnqualifiedType();
  }

private:
  std::string name_of_core(const clang::Type &type);
  std::string name_of_tag(const clang::TagDecl &tag);
  std::string zero_initialiser(clang::QualType type);

  const clang::ASTContext &ast_;
  const Tokens &tokens_;
  Edits &edits_;
  llvm::DenseSet<const clang::TagDecl *> named_;
};

} // namespace kcheck::passes

// Takes an lvalue apart: where it starts, which arrays it indexes, which lanes it selects.
#pragma once

#include "passes/opencl/frontend/types.h"

namespace kcheck::passes {

struct Subscript {
  const clang::ArraySubscriptExpr *expression = nullptr;
  std::uint64_t extent = 0;
};

struct Lvalue {
  // It starts at one of these, or else at a value that has no name.
  const clang::Expr *pointer = nullptr;
  const clang::VarDecl *variable = nullptr;
  const clang::Expr *temporary_array = nullptr; // Its first array, as a pointer.

  const clang::Expr *pointer_index = nullptr; // Where it starts with `pointer[index]`.

  // The part that has an address: all but the lanes. Null for `pointer->xy`.
  const clang::Expr *whole = nullptr;
  clang::QualType type; // Of that part, with its address space.
  std::uint64_t alignment = 1;

  std::vector<Subscript> subscripts; // Those not certain to be in range, outermost first.
  std::optional<Subscript> stray;    // One that is a constant out of range.
  bool may_leave_variable = false;   // The variable is an array, and its own subscript is unsure.

  std::string swizzle; // `.lo.x`
  llvm::SmallVector<unsigned, 4> lanes;
  bool lane_is_subscript = false; // The last subscript picks the lane.

  [[nodiscard]] bool selects_lanes() const { return !lanes.empty() || lane_is_subscript; }
};

Lvalue describe_lvalue(const clang::Expr &expression, const clang::ASTContext &ast);

// The variable that `expression` merely names, or null.
const clang::VarDecl *variable_named(const clang::Expr &expression);

// The lvalue that `node` reads, by the usual conversion or by `as_type`; else null.
const clang::Expr *lvalue_read_by(const clang::Stmt &node);

// The lvalue that `node` assigns to, increments or decrements; else null.
const clang::Expr *changed_by(const clang::Stmt &node);

// The `z` of an lvalue `__real__ z` or `__imag__ z`; else null. Clang's type for such a part lacks
// the address space, which describe_lvalue() restores.
const clang::Expr *complex_number_around(const clang::Expr &part);

// A subscript of a vector that has no address, as in `f()[i]` or `v.xy[i]`; else null.
const clang::ArraySubscriptExpr *as_loose_lane(const clang::Expr &expression);

} // namespace kcheck::passes

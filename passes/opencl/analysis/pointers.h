// Where pointers come from: one step at a time, and over the whole program.
#pragma once

#include "passes/opencl/model/program.h"

#include <llvm/ADT/SparseBitVector.h>

namespace kcheck::passes {

// What a pointer expression takes its provenance from.
struct PointerStep {
  enum class Kind : std::uint8_t {
    Null,
    Operand,  // `first`
    Either,   // `first` or `second`
    Tracked,  // The pointer variable `variable`.
    Variable, // The address of `variable`.
    Literal,  // `first`, which points to a value that has no name.
    Result,   // What `callee` returns.
    Lost,     // Memory or an integer.
  };
  Kind kind = Kind::Lost;
  const clang::Expr *first = nullptr;
  const clang::Expr *second = nullptr;
  const clang::VarDecl *variable = nullptr;
  const Function *callee = nullptr;
  bool sets_provenance = false; // The provenance is only right once the expression has run.
  bool is_recast = false;       // To a type that needs more alignment.
};

PointerStep step_of(Program &program, const Function &function, const clang::Expr &pointer);

struct Escapes {
  llvm::SparseBitVector<> objects; // Whose addresses may go into memory or integers.
  bool has_unlisted_constants = false;
};

// Works out the objects that each access may touch, regardless of the order of statements and of
// who calls.
Escapes find_pointer_targets(Program &program);

// Whether the function may get a pointer from another work-item or the host: through memory that is
// not private, through an integer or a cast, or inside an argument of a kernel.
bool may_get_foreign_pointer(const Function &function);

} // namespace kcheck::passes

// Where a function keeps the events of its async copies.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

struct EventHome {
  enum class Fate : std::uint8_t {
    Dropped,
    Stored, // A new event, in place of what the variable held.
    Joined, // The copy shares the event that the variable holds.
  };
  Fate fate = Fate::Dropped;
  // One of these, unless it is dropped.
  std::string variable; // As generated code names it: `done`, `loads[1]`.
  Access *store = nullptr;
  const clang::DeclStmt *declaration = nullptr; // Of `variable`, where the copy initialises it.
};

struct Events {
  llvm::DenseMap<const clang::Expr *, EventHome> homes; // Of copies.
  // No event goes from one variable to another, or into or out of a function, so its variable's
  // address stands for it.
  bool stay_in_place = true;
};

Events follow_events(Function &function);

} // namespace kcheck::passes

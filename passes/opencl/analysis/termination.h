// Proofs that a loop ends.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// A counter that every iteration moves by the same step towards a bound that stays put. Whether it
// gets there, without wrapping round, depends on values that only the device has.
struct Count {
  enum class Goal : std::uint8_t { UpTo, Through, ExactlyTo };
  const clang::Expr *counter = nullptr; // As compared, before any conversion.
  const clang::Expr *bound = nullptr;   // After conversion; null for a comparison with 0.
  const clang::Expr *step = nullptr;    // Free of effects and accesses; null for 1.
  bool subtracts_step = false;
  bool rises = true;
  Goal goal = Goal::UpTo;
  bool is_only_exit = false; // Nothing but the counter's being equal to its bound ends the loop.
};

struct Termination {
  bool is_certain = false; // Whatever the values.
  std::optional<Count> count;
  std::optional<std::uint64_t> most_iterations; // Where constants settle it.
  bool has_other_exit = false;                  // Than its condition.
  bool has_fixed_condition = false;
  llvm::DenseSet<const clang::VarDecl *> changed;
};

Termination prove_termination(Program &program, Function &function, const Loop &loop);

} // namespace kcheck::passes

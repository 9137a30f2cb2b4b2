// Rewrites a function so that a whole group passes every barrier in it, whichever way each
// work-item would branch. One that would not take a branch is *inactive* until that branch ends: it
// jumps over all code but the barriers, at which barriers.cl finds out whether it was missed.
//
//   if (c) { a(); barrier(); b(); }     if (!kc->inactive && !(c)) kc_deactivate(kc, 7, ...);
//                                       if (kc->inactive) goto kc_next2;  a();
//                                       kc_next2: barrier();
//                                       if (kc->inactive) goto kc_next1;  b();
//                                       kc_next1: kc_reactivate(kc, 7);
#pragma once

#include "passes/opencl/analysis/convergence.h"

namespace kcheck::passes {

// The state that the predication of statements and of expressions share.
class Predication {
public:
  Predication(Program &program, Function &function, const Convergence &convergence,
              const Variation &variation, unsigned &last_point)
      : program(program), function(function), source(function.source), convergence(convergence),
        variation_(variation), last_point_(last_point) {}

  Program &program;
  Function &function;
  Source &source;
  const Convergence &convergence;

  [[nodiscard]] bool holds(const clang::Stmt *node) const {
    return convergence.nodes.contains(node);
  }
  [[nodiscard]] TokenRange range(const clang::Stmt &node) const {
    return source.tokens.range_of(node);
  }

  // Where inactive work-items come back. Unique in the program, so no callee takes a caller's.
  unsigned new_point() { return ++last_point_; }
  // The statement that makes a work-item inactive until `point`. `node` is the branch, loop or jump
  // that does so, which a report names.
  std::string deactivate(unsigned point, const clang::Stmt &node);
  static std::string reactivate(unsigned point) {
    return fmt::format("kc_reactivate(kc, {}); ", point);
  }

  [[noreturn]] void refuse(std::string_view what) const;

private:
  [[nodiscard]] const clang::Expr *deciding_condition(const clang::Stmt &node) const;

  const Variation &variation_;
  unsigned &last_point_;
};

// Statements that take the whole group through the convergent calls inside `expression`. What they
// leave in its place has none, and only active work-items evaluate it.
Code hoist_convergent(Predication &predication, const clang::Stmt *expression);

// From the body's statement number `first` to its end.
void predicate_statements(Predication &predication, std::size_t first);

} // namespace kcheck::passes

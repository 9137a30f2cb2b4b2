// Rewrites a function so that all of a group passes every barrier in it, whichever way each
// work-item means to go. One that is not to take a branch is *absent* until that branch ends: it
// jumps over all code but the barriers, at which barriers.cl finds out whether it was missed.
//
//   if (c) { a(); barrier(); b(); }     if (!kc->absent && !(c)) kc_part(kc, 7, ...);
//                                       if (kc->absent) goto kc_next2;  a();
//                                       kc_next2: barrier();
//                                       if (kc->absent) goto kc_next1;  b();
//                                       kc_next1: kc_resume(kc, 7);
#pragma once

#include "passes/opencl/analysis/convergence.h"

namespace kcheck::passes {

// What the parts of the escort share.
class Escort {
public:
  Escort(Program &program, Function &function, const Meetings &meetings, const Variation &variation,
         unsigned &last_point)
      : program(program), function(function), source(function.source), meetings(meetings),
        variation_(variation), last_point_(last_point) {}

  Program &program;
  Function &function;
  Source &source;
  const Meetings &meetings;

  [[nodiscard]] bool holds(const clang::Stmt *node) const {
    return meetings.holders.contains(node);
  }
  [[nodiscard]] TokenRange range(const clang::Stmt &node) const {
    return source.tokens.range_of(node);
  }

  // Where absent work-items come back. Unique in the program, so no callee takes a caller's.
  unsigned new_point() { return ++last_point_; }
  // The statement that makes a work-item absent until `point`. `node` is the branch, loop or jump
  // that does so; a report names it by its `keyword`.
  std::string part(unsigned point, const clang::Stmt &node, std::string keyword);
  static std::string resume(unsigned point) { return fmt::format("kc_resume(kc, {}); ", point); }

  [[noreturn]] void refuse(std::string_view what) const;

private:
  [[nodiscard]] const clang::Expr *deciding_condition(const clang::Stmt &node) const;

  const Variation &variation_;
  unsigned &last_point_;
};

// Statements that take the whole group through the meetings inside `expression`. What they leave in
// its place has none, and is for the work-items that are present to evaluate.
Code hoist_meetings(Escort &escort, const clang::Stmt *expression);

// From the body's statement number `first` to its end.
void escort_statements(Escort &escort, std::size_t first);

} // namespace kcheck::passes

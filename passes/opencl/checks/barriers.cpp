#include "passes/opencl/checks/checks.h"
#include "passes/opencl/instrument/operands.h"
#include "passes/opencl/instrument/predication/predication.h"

namespace kcheck::passes {
namespace {

// Has the group compare the arguments of each async copy in which they may differ.
bool compare_copies(Function &function, const Variation &variation) {
  bool compares = false;
  for (Operation &operation : function.operations) {
    if (operation.builtin != Builtin::Kind::Copy)
      continue;
    std::string hash;
    const auto &call = *cast<clang::CallExpr>(operation.expression);
    for (const auto [index, argument] : llvm::enumerate(call.arguments()))
      if (variation.values.contains(argument) && !argument->getType()->isEventT())
        hash = fmt::format("kc_hash({}, (size_t){})", hash.empty() ? "0" : hash,
                           argument_text(operation, index));
    if (hash.empty())
      continue;
    operation.accesses.back().preparations.push_back(
        device_call("kc_compare_copy", &operation.site(), hash));
    compares = true;
  }
  return compares;
}

// The functions that inactive work-items may be brought into from statement `first` on.
llvm::BitVector entered_by_inactive(const Program &program, const Function &function,
                                    const Convergence &convergence, std::size_t first) {
  const auto &body = *cast<clang::CompoundStmt>(function.declaration.getBody());
  const Tokens &tokens = function.source.tokens;
  const clang::Stmt &statement = without_hints(*body.body_begin()[first]);
  llvm::BitVector entered(program.functions.size());
  for (const Call &call : function.calls)
    if (convergence.nodes.contains(call.expression) &&
        tokens.range_of(*call.expression).begin >= tokens.range_of(statement).begin)
      entered |= call.callee->reachable;
  return entered;
}

} // namespace

void check_barriers(Program &program) {
  std::vector<Convergence> convergence;
  convergence.reserve(program.functions.size());
  for (const Function &function : program.functions)
    convergence.push_back(find_convergence(program, function));
  const bool has_any =
      llvm::any_of(convergence, [](const Convergence &each) { return !each.calls.empty(); });
  const Variation variation = has_any ? find_variation(program) : Variation();

  std::vector<std::optional<std::size_t>> firsts;
  llvm::BitVector entered(program.functions.size());
  for (const auto [function, convergent] : llvm::zip(program.functions, convergence))
    if (const auto first = firsts.emplace_back(first_divergent(function, convergent, variation)))
      entered |= entered_by_inactive(program, function, convergent, *first);

  llvm::BitVector votes(program.functions.size());
  unsigned last_point = 0;
  for (const auto [function, convergent, own_first] :
       llvm::zip(program.functions, convergence, firsts)) {
    const std::optional<std::size_t> first =
        entered[function.index] && !convergent.calls.empty() ? 0 : own_first;
    votes[function.index] = compare_copies(function, variation) || first.has_value();
    if (!first)
      continue;
    Predication predication(program, function, convergent, variation, last_point);
    predicate_statements(predication, *first);
  }
  if (votes.none())
    program.library.files.erase("barriers.cl");
  for (Entry &entry : program.entries)
    if (entry.body->reachable.anyCommon(votes)) {
      entry.description.has_group_words = true;
      entry.setup.emplace_back("kc_start_barrier_votes(kc);");
    }
}

} // namespace kcheck::passes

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
                           argument_text(function, operation, index));
    if (hash.empty())
      continue;
    operation.accesses.back().preparations.push_back(fmt::format(
        "kc_compare_copy(kc, {}, {})", site_number(*operation.accesses.front().site), hash));
    compares = true;
  }
  return compares;
}

// The functions that absent work-items may be brought into from statement `first` on.
llvm::BitVector entered_by_absent(const Program &program, const Function &function,
                                  const Meetings &meetings, std::size_t first) {
  const auto &body = *cast<clang::CompoundStmt>(function.declaration.getBody());
  const Tokens &tokens = function.source.tokens;
  const clang::Stmt *statement = body.body_begin()[first];
  if (const auto *hinted = dyn_cast<clang::AttributedStmt>(statement))
    statement = hinted->getSubStmt();
  llvm::BitVector entered(program.functions.size());
  for (const Call &call : function.calls)
    if (meetings.holders.contains(call.expression) &&
        tokens.range_of(*call.expression).begin >= tokens.range_of(*statement).begin)
      entered |= call.callee->reachable;
  return entered;
}

} // namespace

void check_barriers(Program &program) {
  std::vector<Meetings> meetings;
  meetings.reserve(program.functions.size());
  for (const Function &function : program.functions)
    meetings.push_back(find_meetings(program, function));
  if (llvm::all_of(meetings, [](const Meetings &each) { return each.calls.empty(); }))
    return;
  const Variation variation = find_variation(program);

  std::vector<std::optional<std::size_t>> firsts;
  llvm::BitVector entered(program.functions.size());
  for (const auto [function, its_meetings] : llvm::zip(program.functions, meetings))
    if (const auto first = firsts.emplace_back(first_parting(function, its_meetings, variation)))
      entered |= entered_by_absent(program, function, its_meetings, *first);

  llvm::BitVector meeting(program.functions.size());
  unsigned last_point = 0;
  for (const auto [function, its_meetings, own_first] :
       llvm::zip(program.functions, meetings, firsts)) {
    const std::optional<std::size_t> first =
        entered[function.index] && !its_meetings.calls.empty() ? 0 : own_first;
    meeting[function.index] = compare_copies(function, variation) || first.has_value();
    if (!first)
      continue;
    Escort escort(program, function, its_meetings, variation, last_point);
    escort_statements(escort, *first);
  }
  if (meeting.any())
    program.library.insert("barriers.cl");
  for (Entry &entry : program.entries)
    if (entry.body->reachable.anyCommon(meeting)) {
      entry.description.has_group_words = true;
      entry.setup.emplace_back("kc_start_barrier_votes(kc);");
    }
}

} // namespace kcheck::passes

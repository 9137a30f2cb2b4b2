#include "passes/analysis/termination.h"
#include "passes/checks.h"

namespace kcheck::passes {
namespace {

bool holds_barrier(Program &program, const Function &function, const Loop &loop) {
  for (std::size_t index = loop.first_site; index < loop.end_site; ++index) {
    const Site &site = function.sites[index];
    if (site.kind == Site::Kind::Barrier ||
        (site.kind == Site::Kind::Call &&
         program.reaches(program.functions[site.callee],
                         [](const Function &callee) { return !callee.barriers.empty(); })))
      return true;
  }
  return false;
}

class LoopCapper {
public:
  LoopCapper(Function &function, const Loop &loop)
      : function_(function), source_(function.source), tokens_(source_.tokens), loop_(loop),
        left_(fmt::format("kc_left{}", loop.site->number)) {}

  void cap(const Termination &termination, bool by_group) {
    const std::optional<Count> &count = termination.count;
    const clang::Stmt &statement = *loop_.statement;
    // The guard runs before each iteration, or before each but the first.
    const bool guards_first = isa<clang::ForStmt, clang::WhileStmt>(statement);
    const std::string start =
        fmt::format("{} = kc->launch->loop_cap{}", left_, guards_first ? " + 1" : "");
    function_.declare("ulong " + start);
    const Code guard("(", by_group ? repeat_watch(termination) : "",
                     fmt::format("kc_{0}tick(kc, &{1}) || kc_{0}poll(kc, {2}, &{1}, ",
                                 by_group ? "group_" : "", left_, site_number(*loop_.site)),
                     count ? arrives(*count) : Code("false"), "))");
    if (const auto *jump = dyn_cast<clang::GotoStmt>(&statement)) {
      cap_goto(*jump, guard, start);
      return;
    }
    precede(statement, start + "; ");
    if (const clang::Expr *condition = condition_of(statement)) {
      const TokenRange range = tokens_.range_of(*condition);
      source_.edits.replace(range, Layer::Outside, Code("(", range, ") && ", guard));
      return;
    }
    const auto &endless = cast<clang::ForStmt>(statement);
    const unsigned end = endless.getInc() != nullptr ? tokens_.range_of(*endless.getInc()).begin
                                                     : tokens_.index_of(endless.getRParenLoc());
    const TokenRange semicolon = TokenRange::at(end - 1);
    source_.edits.replace(semicolon, Layer::Outside, Code(guard, semicolon));
  }

private:
  void precede(const clang::Stmt &statement, const Code &code) {
    const TokenRange range = tokens_.range_of_statement(statement);
    source_.edits.replace(range, Layer::Outside, Code("{ ", code, range, " }"));
  }

  void precede(const clang::Stmt &statement, const std::string &text) {
    precede(statement, Code(text));
  }

  std::string repeat_watch(const Termination &termination) {
    if (!termination.sole_state)
      return {};
    const clang::VarDecl *state = *termination.sole_state;
    const std::string earlier = function_.fresh_name("earlier");
    function_.declare(fmt::format("ulong {} = 0", earlier));
    return fmt::format("kc_watch_for_repeat(kc, {}, {}, &{}, {}), ", site_number(*loop_.site),
                       left_, earlier, state != nullptr ? tokens_.name_of(*state) : "0");
  }

  // A run of the loop starts wherever it is entered from above.
  void cap_goto(const clang::GotoStmt &jump, const Code &guard, const std::string &start) {
    const auto position = [&](const clang::Stmt &node) {
      return tokens_.index_of(node.getBeginLoc());
    };
    const clang::LabelStmt &label = *jump.getLabel()->getStmt();
    precede(jump, Code("if ", guard, " "));
    precede(label, start + "; ");
    for (const clang::GotoStmt *entry : function_.forward_gotos) {
      const unsigned target = position(*entry->getLabel()->getStmt());
      if (position(*entry) < position(label) && position(label) <= target &&
          target <= position(jump))
        precede(*entry, start + "; ");
    }
  }

  std::string keep(const clang::Expr &value, std::string_view stem) {
    std::string name = function_.fresh_name(stem);
    function_.declare(value.getType(), name);
    const TokenRange range = tokens_.range_of(value);
    source_.edits.replace(range, Layer::Capture, Code("(", name, " = ", range, ")"));
    return name;
  }

  // Whether the counter, from where the condition last saw it, gets to its bound.
  Code arrives(const Count &count) {
    const clang::ASTContext &ast = source_.ast;
    const clang::QualType type = count.counter->getType();
    const std::string counter = keep(*count.counter, "counter");
    std::string compared = counter;
    std::string bound = "0";
    if (count.bound != nullptr) {
      bound = keep(*count.bound, "bound");
      compared = fmt::format("({}){}", source_.types.name(count.bound->getType()), counter);
    }
    Code step(count.subtracts_step == count.rises ? "-" : "", "(long)(",
              count.step != nullptr ? Code(tokens_.range_of(*count.step)) : Code("1"), ")");
    std::string room = "~0UL";
    if (type->isPointerType()) {
      step.append(fmt::format(" * (long)sizeof *{}", counter));
    } else {
      const unsigned bits = ast.getIntWidth(type);
      const bool is_unsigned = type->isUnsignedIntegerOrEnumerationType();
      const llvm::APSInt limit = count.rises ? llvm::APSInt::getMaxValue(bits, is_unsigned)
                                             : llvm::APSInt::getMinValue(bits, is_unsigned);
      room =
          distance(counter, fmt::format("{:#x}UL", limit.extend(64).getZExtValue()), count.rises);
    }
    constexpr std::array goals{"KC_UP_TO", "KC_THROUGH", "KC_EXACTLY_TO"};
    return Code("kc_arrives(", distance(compared, bound, count.rises), ", ", step, ", ", room, ", ",
                goals.at(static_cast<std::size_t>(count.goal)), ")");
  }

  static std::string distance(const std::string &from, const std::string &to, bool rises) {
    return fmt::format("(ulong){} - (ulong){}", rises ? to : from, rises ? from : to);
  }

  Function &function_;
  Source &source_;
  const Tokens &tokens_;
  const Loop &loop_;
  std::string left_;
};

// A loop that only `return` used to leave can now be left by its guard.
void return_at_end(Function &function) {
  const clang::QualType type = function.declaration.getReturnType();
  const auto &body = *cast<clang::CompoundStmt>(function.declaration.getBody());
  if (type->isVoidType() || isa<clang::ReturnStmt>(body.body_back()))
    return;
  Source &source = function.source;
  const TokenRange brace = TokenRange::at(source.tokens.index_of(body.getRBracLoc()));
  source.edits.replace(
      brace, Layer::Name,
      Code(type->isPointerType() ? "kc->returned = kc_nothing(KC_OBJECT_NULL); " : "", "return ",
           source.types.zero(type), "; ", brace));
}

void vote_at_barriers(Function &function) {
  for (Barrier &barrier : function.barriers) {
    if (!barrier.has_flags)
      continue;
    barrier.needs_global_fence = true;
    barrier.before.emplace_back("kc_vote(kc)");
    barrier.after.emplace_back("kc_count_votes(kc)");
  }
}

} // namespace

void check_loops(Program &program) {
  llvm::BitVector capped(program.functions.size());
  llvm::BitVector capped_by_group(program.functions.size());
  for (Function &function : program.functions) {
    for (const Loop &loop : function.loops) {
      const Termination termination = prove_termination(program, function, loop);
      if (termination.is_certain)
        continue;
      const bool by_group = holds_barrier(program, function, loop);
      LoopCapper(function, loop).cap(termination, by_group);
      capped.set(function.index);
      capped_by_group[function.index] = capped_by_group[function.index] || by_group;
    }
    if (capped[function.index])
      return_at_end(function);
  }
  if (capped.any())
    program.library.insert("loops.cl");

  llvm::BitVector voting(program.functions.size());
  for (const Entry &entry : program.entries)
    if (entry.body->reachable.anyCommon(capped_by_group))
      voting |= entry.body->reachable;
  for (const unsigned index : voting.set_bits())
    vote_at_barriers(program.functions[index]);
  for (Entry &entry : program.entries) {
    entry.description.has_group_words = program.reaches(*entry.body, [&](const Function &function) {
      return voting[function.index] && !function.barriers.empty();
    });
    if (entry.description.has_group_words)
      entry.setup.emplace_back("kc_start_group_loops(kc);");
    else if (entry.body->reachable.anyCommon(capped))
      entry.setup.emplace_back("kc_start_loops(kc);");
  }
}

} // namespace kcheck::passes

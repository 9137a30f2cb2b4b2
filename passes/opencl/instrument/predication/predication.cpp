// Each convergent statement gets a label ahead of it, and after it inactive work-items jump to the
// next such label. The code between two of them stays as it is, except for jumps that leave it.
#include "passes/opencl/instrument/predication/predication.h"

#include "passes/opencl/frontend/unsupported.h"

#include <llvm/Support/SaveAndRestore.h>

namespace kcheck::passes {
namespace {

using Statements = llvm::ArrayRef<const clang::Stmt *>;

std::string skip_to(const std::string &label) { return "if (kc->inactive) goto " + label + "; "; }

class StatementPredicator {
public:
  explicit StatementPredicator(Predication &predication)
      : predication_(predication), function_(predication.function), source_(predication.source),
        tokens_(source_.tokens), end_(predication.new_point()) {}

  void predicate_from(std::size_t first) {
    const auto &body = *cast<clang::CompoundStmt>(function_.declaration.getBody());
    const clang::QualType type = function_.declaration.getReturnType();
    const std::string last = new_label();
    const std::string start =
        sequence(Statements(body.body_begin(), body.size()).drop_front(first), last);
    if (unvoted_labels_ != 0)
      predication_.refuse("a `goto` back into a block, across a barrier");
    if (first == 0) // Its callers may bring inactive work-items.
      function_.prologue += "\n    " + skip_to(start);
    if (!type->isVoidType())
      function_.declare(source_.types.declare(source_.types.value_type(type), "kc_result") + " = " +
                        source_.types.zero(type));
    const TokenRange brace = tokens_.at(body.getRBracLoc());
    source_.edits.replace(brace, Layer::Value,
                          Code(last, ": ", Predication::reactivate(end_),
                               type->isVoidType() ? "" : "return kc_result; ", brace));
  }

private:
  // Where `break` and `continue` lead; 0 where they stay as they are.
  struct Exits {
    unsigned on_break = 0;
    unsigned on_continue = 0;
  };

  std::string new_label() { return function_.fresh_name("next"); }

  [[nodiscard]] TokenRange range(const clang::Stmt &statement) const {
    return tokens_.range_of_statement(without_hints(statement));
  }

  unsigned point_of(const clang::Stmt &label) {
    const auto [entry, is_new] = points_.try_emplace(&label);
    return is_new ? entry->second = predication_.new_point() : entry->second;
  }

  // Returns the label of the first convergent statement among `statements`, or else `next`.
  std::string sequence(Statements statements, std::string next) {
    const auto votes = votes_to_go_back(statements);
    for (const clang::Stmt *statement : llvm::reverse(statements)) {
      Code after;
      for (const clang::LabelStmt *label : votes.lookup(statement))
        after = Code(vote_to_go_back(*label, next), after);
      next = predicate(without_hints(*statement), std::move(next));
      if (!after.pieces().empty())
        source_.edits.replace(range(*statement), Layer::Outside, Code(range(*statement), after));
    }
    return next;
  }

  Code block(const clang::Stmt *statement) {
    if (statement == nullptr)
      return {};
    const std::string end = new_label();
    return Code("{ ", skip_to(sequence(statement, end)), range(*statement), end, ":; } ");
  }

  std::string predicate(const clang::Stmt &statement, std::string next) {
    if (!predication_.holds(&statement)) {
      divert_jumps(statement, exits_, next);
      return next;
    }
    if (const auto *declarations = dyn_cast<clang::DeclStmt>(&statement))
      return predicate_declarations(*declarations, std::move(next));
    const std::string here = new_label();
    source_.edits.replace(range(statement), Layer::Value,
                          Code(here, ":; ", rewritten(statement, next)));
    return here;
  }

  Code rewritten(const clang::Stmt &statement, const std::string &next) {
    if (isa<clang::LabelStmt, clang::SwitchCase>(statement))
      return labelled(statement, next);
    if (const auto *exit = dyn_cast<clang::ReturnStmt>(&statement))
      return Code(hoist_convergent(predication_, exit->getRetValue()), skip_to(next),
                  diverted(*exit, end_, next));
    if (isa<clang::Expr>(statement))
      return Code(hoist_convergent(predication_, &statement), skip_to(next), range(statement));
    if (const auto *compound = dyn_cast<clang::CompoundStmt>(&statement)) {
      const TokenRange braces = tokens_.range_of(statement);
      const std::string end = new_label();
      return Code("{ ", skip_to(sequence({compound->body_begin(), compound->size()}, end)),
                  TokenRange{braces.begin + 1, braces.end - 1}, end, ":; } ", skip_to(next));
    }
    if (const auto *choice = dyn_cast<clang::IfStmt>(&statement))
      return Code(branch(*choice), skip_to(next));
    if (const auto *choice = dyn_cast<clang::SwitchStmt>(&statement))
      return Code(selection(*choice), skip_to(next));
    if (!is_loop(statement))
      predication_.refuse("a barrier in a statement of an unusual kind");
    return Code(loop(statement), skip_to(next));
  }

  // A later declarator may use an earlier one, so the declaration is cut ahead of each convergent
  // one.
  std::string predicate_declarations(const clang::DeclStmt &declarations, std::string next) {
    const auto all = variables_declared_by(declarations);
    for (const clang::VarDecl *variable : llvm::reverse(all)) {
      if (!predication_.holds(variable->getInit()))
        continue;
      const std::string here = new_label();
      const Code ahead(here, ":; ", hoist_convergent(predication_, variable->getInit()),
                       skip_to(next));
      next = here;
      if (variable == all.front()) {
        source_.edits.replace(range(declarations), Layer::Value, Code(ahead, range(declarations)));
        continue;
      }
      TokenRange declarator{tokens_.index_of(variable->getLocation()),
                            predication_.range(*variable->getInit()).begin - 1};
      while (!tokens_.is(declarator.begin, clang::tok::comma))
        --declarator.begin;
      source_.edits.replace(
          declarator, Layer::Value,
          Code("; ", ahead,
               source_.types.declare(variable->getType(), tokens_.name_of(*variable))));
    }
    return next;
  }

  Code labelled(const clang::Stmt &statement, const std::string &next) {
    const auto *label = dyn_cast<clang::LabelStmt>(&statement);
    const clang::Stmt &inner =
        label != nullptr ? *label->getSubStmt() : *cast<clang::SwitchCase>(statement).getSubStmt();
    if (label != nullptr && !backward_gotos(*label).empty())
      ++unvoted_labels_;
    return Code(label != nullptr ? tokens_.name_of(*label->getDecl()) + ": " : "",
                Predication::reactivate(point_of(statement)),
                skip_to(predicate(without_hints(inner), next)), range(inner));
  }

  Code branch(const clang::IfStmt &choice) {
    const unsigned otherwise = predication_.new_point();
    Code code(hoist_convergent(predication_, choice.getCond()), "if (!kc->inactive && !(",
              *choice.getCond(), ")) ", predication_.deactivate(otherwise, choice));
    code.append(block(choice.getThen()));
    if (choice.getElse() == nullptr)
      return code.append(Predication::reactivate(otherwise));
    const unsigned end = predication_.new_point();
    code.append("if (!kc->inactive) ", predication_.deactivate(end, choice),
                Predication::reactivate(otherwise));
    return code.append(block(choice.getElse()), Predication::reactivate(end));
  }

  // What the body of the `switch` declares is not yet in sight there.
  [[nodiscard]] Code case_ahead_of(const clang::SwitchStmt &choice,
                                   const clang::CaseStmt &label) const {
    const auto is_declared_later = [&](const clang::Stmt *node) {
      const auto *name = dyn_cast<clang::DeclRefExpr>(node);
      return name != nullptr && name->getDecl()->getParentFunctionOrMethod() != nullptr &&
             tokens_.index_of(name->getDecl()->getLocation()) >
                 tokens_.index_of(choice.getBeginLoc());
    };
    const auto spelled = [&](const clang::Expr &constant) {
      if (llvm::none_of(written_nodes(constant), is_declared_later))
        return Code(constant);
      return Code(
          fmt::format("{}L", constant.EvaluateKnownConstInt(function_.source.ast).getExtValue()));
    };
    Code code("case ", spelled(*label.getLHS()));
    if (label.getRHS() != nullptr)
      code.append(" ... ", spelled(*label.getRHS()));
    return code.append(": ");
  }

  Code selection(const clang::SwitchStmt &choice) {
    const unsigned end = predication_.new_point();
    Code code(hoist_convergent(predication_, choice.getCond()), "if (!kc->inactive) switch (",
              *choice.getCond(), ") { ");
    unsigned otherwise = end;
    for (const clang::SwitchCase *label = choice.getSwitchCaseList(); label != nullptr;
         label = label->getNextSwitchCase())
      if (isa<clang::DefaultStmt>(label))
        otherwise = point_of(*label);
      else
        code.append(case_ahead_of(choice, *cast<clang::CaseStmt>(label)),
                    predication_.deactivate(point_of(*label), choice), "break; ");
    code.append("default: ", predication_.deactivate(otherwise, choice), "} ");
    const llvm::SaveAndRestore inside(exits_.on_break, end);
    return code.append(block(choice.getBody()), Predication::reactivate(end));
  }

  // The group goes round for as long as any of it is active.
  Code loop(const clang::Stmt &statement) {
    const Loop &described = *std::ranges::find(function_.loops, &statement, &Loop::statement);
    const llvm::SaveAndRestore inside(exits_,
                                      Exits{predication_.new_point(), predication_.new_point()});
    const clang::Expr *condition = tested_by(statement);
    Code test(hoist_convergent(predication_, condition));
    if (condition != nullptr || described.guard)
      test.append("if (!kc->inactive && !(",
                  condition != nullptr ? Code(*condition) : *described.guard, ")) ",
                  predication_.deactivate(exits_.on_break, statement));
    test.append("if (!kc_vote_any_active(kc)) break; ");

    const auto round = [&](const clang::Stmt *body) {
      return Code(block(body), Predication::reactivate(exits_.on_continue));
    };
    const std::string end = "} " + Predication::reactivate(exits_.on_break);
    if (const auto *plain = dyn_cast<clang::WhileStmt>(&statement))
      return Code("for (;;) { ", test, round(plain->getBody()), end);
    if (const auto *tested_last = dyn_cast<clang::DoStmt>(&statement))
      return Code("for (;;) { ", round(tested_last->getBody()), test, end);

    const auto &counted = cast<clang::ForStmt>(statement);
    Code code("{ ");
    if (const clang::Stmt *start = counted.getInit()) {
      const std::string top = new_label();
      code.append(skip_to(sequence(start, top)), range(*start), top, ":; ");
    }
    code.append("for (;;) { ", test, round(counted.getBody()));
    if (const clang::Expr *step = counted.getInc())
      code.append(hoist_convergent(predication_, step), "if (!kc->inactive) (void)(", *step, "); ");
    return code.append(end, "} ");
  }

  [[nodiscard]] std::vector<const clang::GotoStmt *>
  backward_gotos(const clang::LabelStmt &label) const {
    std::vector<const clang::GotoStmt *> gotos = predication_.convergence.labels.lookup(&label);
    std::erase_if(gotos, [&](const clang::GotoStmt *jump) {
      return llvm::is_contained(function_.forward_gotos, jump);
    });
    return gotos;
  }

  // By statement: the labels among `statements` whose last goto back it holds, outermost first.
  llvm::DenseMap<const clang::Stmt *, std::vector<const clang::LabelStmt *>>
  votes_to_go_back(Statements statements) {
    llvm::DenseMap<const clang::Stmt *, std::vector<const clang::LabelStmt *>> votes;
    for (const clang::Stmt *statement : statements)
      for (const auto *label = dyn_cast<clang::LabelStmt>(statement); label != nullptr;
           label = dyn_cast<clang::LabelStmt>(label->getSubStmt())) {
        const auto gotos = backward_gotos(*label);
        const clang::Stmt *around = gotos.empty() ? nullptr : gotos.back();
        while (around != nullptr && !llvm::is_contained(statements, around))
          around = function_.parents().getParent(around);
        if (around != nullptr)
          votes[around].push_back(label);
      }
    return votes;
  }

  Code vote_to_go_back(const clang::LabelStmt &label, std::string &next) {
    --unvoted_labels_;
    const unsigned onwards = predication_.new_point();
    const std::string after = std::exchange(next, new_label());
    return Code(next, ": if (!kc->inactive) ",
                predication_.deactivate(onwards, *backward_gotos(label).back()),
                Predication::reactivate(point_of(label)), "if (kc_vote_any_active(kc)) goto ",
                tokens_.name_of(*label.getDecl()), "; ", Predication::reactivate(onwards),
                skip_to(after));
  }

  Code diverted(const clang::Stmt &jump, unsigned point, const std::string &next) {
    Code code("{ ");
    if (const auto *exit = dyn_cast<clang::ReturnStmt>(&jump);
        exit != nullptr && exit->getRetValue() != nullptr)
      code.append(exit->getRetValue()->getType()->isVoidType() ? "(" : "kc_result = (",
                  *exit->getRetValue(), "); ");
    return code.append(predication_.deactivate(point, jump), "goto ", next, "; }");
  }

  void divert_jumps(const clang::Stmt &node, Exits exits, const std::string &next) {
    const auto divert = [&](unsigned point) {
      if (point != 0)
        source_.edits.replace(range(node), Layer::Value, diverted(node, point, next));
    };
    const auto *jump = dyn_cast<clang::GotoStmt>(&node);
    if (jump != nullptr && predication_.convergence.labels.contains(jump->getLabel()->getStmt()))
      divert(point_of(*jump->getLabel()->getStmt()));
    else if (isa<clang::ReturnStmt>(node))
      divert(end_);
    else if (isa<clang::BreakStmt>(node))
      divert(exits.on_break);
    else if (isa<clang::ContinueStmt>(node))
      divert(exits.on_continue);
    else if (isa<clang::NullStmt>(node)) // Drops `fallthrough`, whose `switch` may be gone.
      source_.edits.replace(range(node), Layer::Value, Code(";"));
    else if (isa<clang::SwitchStmt>(node))
      exits.on_break = 0;
    else if (is_loop(node))
      exits = {};
    for (const clang::Stmt *child : evaluated_children(node))
      divert_jumps(*child, exits, next);
  }

  Predication &predication_;
  Function &function_;
  Source &source_;
  const Tokens &tokens_;
  unsigned end_; // The point at the function's end.
  Exits exits_;
  llvm::DenseMap<const clang::Stmt *, unsigned> points_; // Of labels.
  int unvoted_labels_ = 0;
};

} // namespace

// For a jump, the nearest condition around it that can differ within a group, or else the nearest.
const clang::Expr *Predication::deciding_condition(const clang::Stmt &node) const {
  if (!is_jump(node))
    return tested_by(node);
  const clang::Expr *nearest = nullptr;
  for (const clang::Stmt *around = &node; around != nullptr;
       around = function.parents().getParent(around)) {
    const clang::Expr *condition = tested_by(*around);
    if (variation_.values.contains(condition))
      return condition;
    nearest = nearest != nullptr ? nearest : condition;
  }
  return nearest;
}

std::string Predication::deactivate(unsigned point, const clang::Stmt &node) {
  Parting parting{.keyword = isa<clang::AbstractConditionalOperator>(node)
                                 ? "?"
                                 : source.tokens.keyword_of(node),
                  .at = source.places.position_of(node)};
  if (const clang::Expr *condition = deciding_condition(node)) {
    parting.condition = source.tokens.text_of(*condition);
    parting.condition_at =
        source.places.place_of(condition->getSourceRange(), condition->getBeginLoc()).at;
  }
  program.manifest.partings.push_back(std::move(parting));
  return device_call("kc_deactivate", point, program.manifest.partings.size() - 1) + "; ";
}

void Predication::refuse(std::string_view what) const {
  throw Unsupported(fmt::format("`{}` has {}, which the check for barrier divergence cannot "
                                "follow; `--checks -barriers` leaves that check out",
                                function.declaration.getNameAsString(), what));
}

void predicate_statements(Predication &predication, std::size_t first) {
  if (predication.convergence.enters_loop)
    predication.refuse("a jump into a loop, near a barrier");
  StatementPredicator(predication).predicate_from(first);
}

} // namespace kcheck::passes

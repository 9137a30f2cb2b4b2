// Each holder gets a label ahead of it, and is followed by a jump of absent work-items to the next
// such label. The code between two holders stays as it is, but for the jumps that leave it.
#include "passes/opencl/analysis/termination.h"
#include "passes/opencl/instrument/predication/predication.h"

#include <llvm/Support/SaveAndRestore.h>

namespace kcheck::passes {
namespace {

using Statements = llvm::ArrayRef<const clang::Stmt *>;

std::string skip_to(const std::string &label) { return "if (kc->absent) goto " + label + "; "; }

const clang::Stmt &without_hints(const clang::Stmt &statement) {
  const auto *hinted = dyn_cast<clang::AttributedStmt>(&statement);
  return hinted != nullptr ? *hinted->getSubStmt() : statement;
}

class StatementEscort {
public:
  explicit StatementEscort(Escort &escort)
      : escort_(escort), function_(escort.function), source_(escort.source),
        tokens_(source_.tokens), end_(escort.new_point()) {}

  void escort_from(std::size_t first) {
    const auto &body = *cast<clang::CompoundStmt>(function_.declaration.getBody());
    const clang::QualType type = function_.declaration.getReturnType();
    const std::string last = new_label();
    const std::string start =
        sequence(Statements(body.body_begin(), body.size()).drop_front(first), last);
    if (unvoted_labels_ != 0)
      escort_.refuse("a `goto` back into a block, across a barrier");
    if (first == 0) // Its callers may bring absent work-items.
      function_.prologue += "\n    " + skip_to(start);
    if (!type->isVoidType())
      function_.declare(source_.types.declare(source_.types.value_type(type), "kc_result") + " = " +
                        source_.types.zero(type));
    const TokenRange brace = TokenRange::at(tokens_.index_of(body.getRBracLoc()));
    source_.edits.replace(brace, Layer::Value,
                          Code(last, ": ", Escort::resume(end_),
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
    return is_new ? entry->second = escort_.new_point() : entry->second;
  }

  // Returns the label of the first holder among `statements`, or else `next`.
  std::string sequence(Statements statements, std::string next) {
    const auto votes = votes_to_go_back(statements);
    for (const clang::Stmt *statement : llvm::reverse(statements)) {
      Code after;
      for (const clang::LabelStmt *label : votes.lookup(statement))
        after = Code(vote_to_go_back(*label, next), after);
      next = escort(without_hints(*statement), std::move(next));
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

  std::string escort(const clang::Stmt &statement, std::string next) {
    if (!escort_.holds(&statement)) {
      divert_jumps(statement, exits_, next);
      return next;
    }
    if (const auto *declarations = dyn_cast<clang::DeclStmt>(&statement))
      return escort_declarations(*declarations, std::move(next));
    const std::string here = new_label();
    source_.edits.replace(range(statement), Layer::Value,
                          Code(here, ":; ", rewritten(statement, next)));
    return here;
  }

  Code rewritten(const clang::Stmt &statement, const std::string &next) {
    if (isa<clang::LabelStmt, clang::SwitchCase>(statement))
      return labelled(statement, next);
    if (const auto *exit = dyn_cast<clang::ReturnStmt>(&statement))
      return Code(hoist_meetings(escort_, exit->getRetValue()), skip_to(next),
                  diverted(*exit, end_, "return", next));
    if (isa<clang::Expr>(statement))
      return Code(hoist_meetings(escort_, &statement), skip_to(next), range(statement));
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
    if (!isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(statement))
      escort_.refuse("a barrier in a statement of an unusual kind");
    return Code(loop(statement), skip_to(next));
  }

  // A later declarator may use an earlier one, so the declaration is cut ahead of each holder.
  std::string escort_declarations(const clang::DeclStmt &declarations, std::string next) {
    const std::vector<const clang::Decl *> all(declarations.decl_begin(), declarations.decl_end());
    const auto *first =
        *llvm::find_if(all, [](const clang::Decl *one) { return isa<clang::VarDecl>(one); });
    for (const clang::Decl *declaration : llvm::reverse(all)) {
      const auto *variable = dyn_cast<clang::VarDecl>(declaration);
      if (variable == nullptr || !escort_.holds(variable->getInit()))
        continue;
      const std::string here = new_label();
      const Code ahead(here, ":; ", hoist_meetings(escort_, variable->getInit()), skip_to(next));
      next = here;
      if (variable == first) {
        source_.edits.replace(range(declarations), Layer::Value, Code(ahead, range(declarations)));
        continue;
      }
      TokenRange declarator{tokens_.index_of(variable->getLocation()),
                            escort_.range(*variable->getInit()).begin - 1};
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
                Escort::resume(point_of(statement)), skip_to(escort(without_hints(inner), next)),
                range(inner));
  }

  Code branch(const clang::IfStmt &choice) {
    const unsigned otherwise = escort_.new_point();
    Code code(hoist_meetings(escort_, choice.getCond()), "if (!kc->absent && !(",
              escort_.range(*choice.getCond()), ")) ", escort_.part(otherwise, choice, "if"));
    code.append(block(choice.getThen()));
    if (choice.getElse() == nullptr)
      return code.append(Escort::resume(otherwise));
    const unsigned end = escort_.new_point();
    code.append("if (!kc->absent) ", escort_.part(end, choice, "if"), Escort::resume(otherwise));
    return code.append(block(choice.getElse()), Escort::resume(end));
  }

  [[nodiscard]] bool names_later_declaration(const clang::Stmt *node, unsigned token) const {
    if (node == nullptr)
      return false;
    if (const auto *name = dyn_cast<clang::DeclRefExpr>(node))
      return name->getDecl()->getParentFunctionOrMethod() != nullptr &&
             tokens_.index_of(name->getDecl()->getLocation()) > token;
    return llvm::any_of(node->children(), [&](const clang::Stmt *child) {
      return names_later_declaration(child, token);
    });
  }

  // What the body of the `switch` declares is not yet in sight there.
  [[nodiscard]] Code case_ahead_of(const clang::SwitchStmt &choice,
                                   const clang::CaseStmt &label) const {
    const auto spelled = [&](const clang::Expr &constant) {
      if (!names_later_declaration(&constant, tokens_.index_of(choice.getBeginLoc())))
        return Code(tokens_.range_of(constant));
      return Code(
          fmt::format("{}L", constant.EvaluateKnownConstInt(function_.source.ast).getExtValue()));
    };
    Code code("case ", spelled(*label.getLHS()));
    if (label.getRHS() != nullptr)
      code.append(" ... ", spelled(*label.getRHS()));
    return code.append(": ");
  }

  Code selection(const clang::SwitchStmt &choice) {
    const unsigned end = escort_.new_point();
    Code code(hoist_meetings(escort_, choice.getCond()), "if (!kc->absent) switch (",
              escort_.range(*choice.getCond()), ") { ");
    unsigned otherwise = end;
    for (const clang::SwitchCase *label = choice.getSwitchCaseList(); label != nullptr;
         label = label->getNextSwitchCase())
      if (isa<clang::DefaultStmt>(label))
        otherwise = point_of(*label);
      else
        code.append(case_ahead_of(choice, *cast<clang::CaseStmt>(label)),
                    escort_.part(point_of(*label), choice, "switch"), "break; ");
    code.append("default: ", escort_.part(otherwise, choice, "switch"), "} ");
    const llvm::SaveAndRestore inside(exits_.on_break, end);
    return code.append(block(choice.getBody()), Escort::resume(end));
  }

  // The group goes round for as long as any of it is present.
  Code loop(const clang::Stmt &statement) {
    const Loop &described = *std::ranges::find(function_.loops, &statement, &Loop::statement);
    const llvm::SaveAndRestore inside(exits_, Exits{escort_.new_point(), escort_.new_point()});
    const clang::Expr *condition = condition_of(statement);
    Code test(hoist_meetings(escort_, condition));
    if (condition != nullptr || described.guard)
      test.append("if (!kc->absent && !(",
                  condition != nullptr ? Code(escort_.range(*condition)) : *described.guard, ")) ",
                  escort_.part(exits_.on_break, statement, described.site->text));
    test.append("if (!kc_anyone_stays(kc)) break; ");

    const auto round = [&](const clang::Stmt *body) {
      return Code(block(body), Escort::resume(exits_.on_continue));
    };
    const std::string end = "} " + Escort::resume(exits_.on_break);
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
      code.append(hoist_meetings(escort_, step), "if (!kc->absent) (void)(", escort_.range(*step),
                  "); ");
    return code.append(end, "} ");
  }

  [[nodiscard]] std::vector<const clang::GotoStmt *>
  backward_gotos(const clang::LabelStmt &label) const {
    std::vector<const clang::GotoStmt *> gotos = escort_.meetings.labels.lookup(&label);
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
        const clang::Stmt *holder = gotos.empty() ? nullptr : gotos.back();
        while (holder != nullptr && !llvm::is_contained(statements, holder))
          holder = function_.parents().getParent(holder);
        if (holder != nullptr)
          votes[holder].push_back(label);
      }
    return votes;
  }

  Code vote_to_go_back(const clang::LabelStmt &label, std::string &next) {
    --unvoted_labels_;
    const unsigned onwards = escort_.new_point();
    const std::string after = std::exchange(next, new_label());
    return Code(next, ": if (!kc->absent) ",
                escort_.part(onwards, *backward_gotos(label).back(), "goto"),
                Escort::resume(point_of(label)), "if (kc_anyone_stays(kc)) goto ",
                tokens_.name_of(*label.getDecl()), "; ", Escort::resume(onwards), skip_to(after));
  }

  Code diverted(const clang::Stmt &jump, unsigned point, const char *keyword,
                const std::string &next) {
    Code code("{ ");
    if (const auto *exit = dyn_cast<clang::ReturnStmt>(&jump);
        exit != nullptr && exit->getRetValue() != nullptr)
      code.append(exit->getRetValue()->getType()->isVoidType() ? "(" : "kc_result = (",
                  escort_.range(*exit->getRetValue()), "); ");
    return code.append(escort_.part(point, jump, keyword), "goto ", next, "; }");
  }

  void divert_jumps(const clang::Stmt &node, Exits exits, const std::string &next) {
    const auto divert = [&](unsigned point, const char *keyword) {
      if (point != 0)
        source_.edits.replace(range(node), Layer::Value, diverted(node, point, keyword, next));
    };
    const auto *jump = dyn_cast<clang::GotoStmt>(&node);
    if (jump != nullptr && escort_.meetings.labels.contains(jump->getLabel()->getStmt()))
      divert(point_of(*jump->getLabel()->getStmt()), "goto");
    else if (isa<clang::ReturnStmt>(node))
      divert(end_, "return");
    else if (isa<clang::BreakStmt>(node))
      divert(exits.on_break, "break");
    else if (isa<clang::ContinueStmt>(node))
      divert(exits.on_continue, "continue");
    else if (isa<clang::NullStmt>(node)) // Drops `fallthrough`, whose `switch` may be gone.
      source_.edits.replace(range(node), Layer::Value, Code(";"));
    else if (isa<clang::SwitchStmt>(node))
      exits.on_break = 0;
    else if (isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(node))
      exits = {};
    for (const clang::Stmt *child : node.children())
      if (child != nullptr)
        divert_jumps(*child, exits, next);
  }

  Escort &escort_;
  Function &function_;
  Source &source_;
  const Tokens &tokens_;
  unsigned end_; // The point at the function's end.
  Exits exits_;
  llvm::DenseMap<const clang::Stmt *, unsigned> points_; // Of labels.
  int unvoted_labels_ = 0;
};

} // namespace

void escort_statements(Escort &escort, std::size_t first) {
  if (escort.meetings.enters_loop)
    escort.refuse("a jump into a loop, near a barrier");
  StatementEscort(escort).escort_from(first);
}

} // namespace kcheck::passes

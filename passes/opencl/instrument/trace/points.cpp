#include "passes/opencl/instrument/trace/trace.h"

#include <llvm/Support/SaveAndRestore.h>

namespace kcheck::passes {
namespace {

using Kind = Point::Kind;

class PointTracer {
public:
  PointTracer(Program &program, Function &function)
      : points_(program.manifest.outline.points), function_(function), source_(function.source),
        tokens_(source_.tokens), debugs_(program.insight.purpose == Purpose::Debug) {}

  void trace() {
    const auto &body = *cast<clang::CompoundStmt>(function_.declaration.getBody());
    const unsigned entry = add_point(Kind::Entry, function_.declaration.getLocation());
    points_[entry].order = tokens_.index_of(body.getLBracLoc());
    function_.prologue += "\n    " + step(entry) + ";";
    trace_statement(body, true);
    const TokenRange brace = tokens_.at(body.getRBracLoc());
    source_.edits.replace(brace, Layer::Outside,
                          Code(step(add_point(Kind::Exit, body.getRBracLoc())), "; ", brace));
  }

private:
  unsigned add_point(Kind kind, clang::SourceRange range, std::string keyword = {}) {
    points_.push_back({.kind = kind,
                       .function = function_.index,
                       .place = source_.places.place_of(range, range.getBegin()),
                       .keyword = std::move(keyword),
                       .order = tokens_.index_of(range.getBegin()),
                       .loop = loop_});
    return points_.size() - 1;
  }

  // A profile needs only the steps that tell which call, round and case a work-item is in. It
  // counts a test by its branch, and an advance only on a line of its own.
  std::string step(unsigned point) {
    const Kind kind = points_[point].kind;
    const bool opens_scope = kind == Kind::Entry || kind == Kind::Loop || kind == Kind::Round;
    const bool is_traced = std::exchange(may_have_jumped_, false) || opens_scope || debugs_;
    std::string code = is_traced ? device_call("kc_step", point, "kc_at") : "(void)0";
    const bool is_apart = kind == Kind::Advance &&
                          points_[point].place.at.line != points_[loop_.value_or(0)].place.at.line;
    if (debugs_ || (!opens_scope && kind != Kind::Statement && !is_apart))
      return code;
    return fmt::format("kc_count_point(kc, {}, false), {}", point, code);
  }

  // Braces that were not needed would end the life of a compound literal.
  void precede(const clang::Stmt &statement, const std::string &step, bool is_in_block) {
    const TokenRange range = tokens_.range_of_statement(statement);
    const Code code(step, "; ", range);
    source_.edits.replace(range, Layer::Outside, is_in_block ? code : Code("{ ", code, " }"));
  }

  // As in a macro that is to look like one statement.
  [[nodiscard]] bool runs_once(const clang::Stmt &node) const {
    const auto *loop = dyn_cast<clang::DoStmt>(&node);
    const auto condition =
        loop ? loop->getCond()->getIntegerConstantExpr(source_.ast) : std::nullopt;
    return condition && condition->isZero();
  }

  [[nodiscard]] bool does_nothing(const clang::Stmt &node) const {
    return isa<clang::NullStmt>(node) ||
           (isa<clang::DeclStmt>(node) && evaluated_children(node).empty()) ||
           (isa<clang::IfStmt>(node) && source_.unit.watch_at(node.getBeginLoc()));
  }

  void trace_statement(const clang::Stmt &labelled, bool is_in_block) {
    const clang::Stmt &node = without_labels(labelled);
    may_have_jumped_ |= &node != &labelled;
    if (const auto *block = dyn_cast<clang::CompoundStmt>(&node)) {
      for (const clang::Stmt *statement : block->body())
        trace_statement(*statement, true);
    } else if (runs_once(node)) {
      trace_statement(*bodies_of(node).front(), false);
    } else if (is_loop(node)) {
      trace_loop(node, is_in_block);
    } else if (!does_nothing(node)) {
      const std::string arrival = step(add_point(Kind::Statement, node.getSourceRange()));
      if (const auto *choice = dyn_cast<clang::IfStmt>(&node))
        trace_branch(*choice->getCond(), "if");
      if (const auto *choice = dyn_cast<clang::SwitchStmt>(&node))
        trace_switch(*choice->getCond());
      bool jumps = isa<clang::SwitchStmt>(node);
      for (const clang::Stmt *body : bodies_of(node)) {
        trace_statement(*body, false);
        jumps |= std::exchange(may_have_jumped_, false);
      }
      may_have_jumped_ = jumps;
      precede(node, arrival, is_in_block);
    }
  }

  void trace_loop(const clang::Stmt &node, bool is_in_block) {
    const std::string keyword = tokens_.keyword_of(node);
    const unsigned arrival = add_point(Kind::Loop, node.getBeginLoc(), keyword);
    const llvm::SaveAndRestore inside(loop_, std::optional(arrival));
    std::vector<std::pair<const clang::Expr *, unsigned>> header;
    if (const clang::Expr *condition = tested_by(node)) {
      header.emplace_back(condition, add_point(Kind::Test, condition->getSourceRange()));
      if (debugs_ || !condition->isIntegerConstantExpr(source_.ast))
        trace_branch(*condition, keyword);
    }
    if (const clang::Expr *increment = increment_of(node))
      header.emplace_back(increment, add_point(Kind::Advance, increment->getSourceRange()));
    const clang::Stmt &body = *bodies_of(node).front();
    const unsigned round = add_point(Kind::Round, node.getBeginLoc());
    points_[round].order = tokens_.range_of_statement(without_labels(body)).begin;
    const std::string start_of_round = step(round);
    trace_statement(body, false);
    for (const auto &[part, point] : llvm::reverse(header)) // As they run after the body.
      precede_expression(*part, point);
    precede(without_labels(body), start_of_round, false);
    precede(node, step(arrival), is_in_block);
    may_have_jumped_ = true;
  }

  void precede_expression(const clang::Expr &expression, unsigned point) {
    source_.edits.replace(expression, Layer::Outside,
                          Code("(", step(point), ", ", expression, ")"));
  }

  void trace_branch(const clang::Expr &condition, std::string keyword) {
    const unsigned point = add_point(Kind::Branch, condition.getSourceRange(), std::move(keyword));
    source_.edits.replace(
        condition, Layer::Outside,
        Code(fmt::format("kc_branch(kc, {}, kc_at, !!(", point), condition, "))"));
  }

  void trace_switch(const clang::Expr &value) {
    const unsigned point = add_point(Kind::Branch, value.getSourceRange(), "switch");
    source_.edits.replace(value, Layer::Outside,
                          Code(fmt::format("({})kc_switch(kc, {}, kc_at, (",
                                           source_.types.name(value.getType()), point),
                               value, "))"));
  }

  std::vector<Point> &points_;
  Function &function_;
  Source &source_;
  const Tokens &tokens_;
  bool debugs_;
  std::optional<unsigned> loop_;
  bool may_have_jumped_ = false; // To a label, or out of a loop or a switch, since the last step.
};

} // namespace

void trace_points(Program &program, Function &function) { PointTracer(program, function).trace(); }

} // namespace kcheck::passes

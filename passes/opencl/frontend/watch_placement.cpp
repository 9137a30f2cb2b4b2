#include "passes/opencl/frontend/watch_placement.h"

#include "passes/opencl/frontend/builtins.h"
#include "passes/opencl/frontend/lvalue.h"
#include "passes/opencl/frontend/syntax.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace kcheck::passes {
namespace {

bool is_harmless(const clang::CallExpr &call) {
  const Builtin builtin = describe_builtin(call);
  const auto only_reads = [](const PointerUse &use) {
    return use.kind == AccessKind::Read || use.kind == AccessKind::AtomicRead;
  };
  const llvm::StringRef name = call.getDirectCallee()->getName();
  // Those of a sub-group wait for all its work-items.
  const bool waits = name.contains("sub_group_") && !name.starts_with("get_");
  return llvm::is_contained({Builtin::Kind::Plain, Builtin::Kind::Memory, Builtin::Kind::Cast},
                            builtin.kind) &&
         llvm::all_of(builtin.pointers, only_reads) && !call.getType()->isVoidType() && !waits;
}

class EffectFinder {
public:
  explicit EffectFinder(const clang::ASTContext &ast) : ast_(ast) {}

  // Says how running `root` could change what the kernel does; empty if it cannot.
  std::string find(const clang::Stmt &root, const clang::FunctionDecl *callee) {
    for (const clang::Stmt *node : evaluated_nodes(root))
      if (std::string effect = effect_of(*node, callee); !effect.empty())
        return effect;
    return {};
  }

private:
  // A callee may change its own variables.
  std::string effect_of(const clang::Stmt &node, const clang::FunctionDecl *callee) {
    if (const clang::Expr *changed = changed_by(node)) {
      const Lvalue target = describe_lvalue(*changed, ast_);
      if (callee == nullptr)
        return "it changes a value, which a watch may not";
      if (target.variable == nullptr || space_of(target.type) != Space::Private)
        return fmt::format("it calls `{}`, which writes to memory", callee->getNameAsString());
    }
    if (const auto *call = dyn_cast<clang::CallExpr>(&node))
      return find_in_call(*call);
    return callee == nullptr && is_jump(node) ? "it jumps, which a watch may not" : "";
  }

  std::string find_in_call(const clang::CallExpr &call) {
    const clang::FunctionDecl *callee = call.getDirectCallee();
    if (callee == nullptr)
      return "it calls a block";
    if (callee->hasBody())
      return seen_.insert(callee->getCanonicalDecl()).second ? find(*callee->getBody(), callee)
                                                             : "";
    return is_builtin(*callee) && is_harmless(call)
               ? ""
               : fmt::format("it calls `{}`, which may have side effects",
                             callee->getNameAsString());
  }

  const clang::ASTContext &ast_;
  llvm::DenseSet<const clang::FunctionDecl *> seen_;
};

// Where a statement can go: ahead of another, or of a block's closing brace.
struct Slot {
  TokenRange range;
  clang::SourceLocation first;
  clang::SourceLocation last; // As `first`, unless it is a statement with none inside it.
  bool needs_braces = false;
};

void find_slots(const Tokens &tokens, const clang::Stmt &labelled, bool is_in_block,
                std::vector<Slot> &slots) {
  const clang::Stmt &node = without_labels(labelled);
  if (const auto *block = dyn_cast<clang::CompoundStmt>(&node)) {
    for (const clang::Stmt *statement : block->body())
      find_slots(tokens, *statement, true, slots);
    const clang::SourceLocation brace = block->getRBracLoc();
    slots.push_back({tokens.at(brace), brace, brace});
    return;
  }
  const auto bodies = bodies_of(node);
  slots.push_back({tokens.range_of_statement(node), node.getBeginLoc(),
                   bodies.empty() ? node.getEndLoc() : node.getBeginLoc(), !is_in_block});
  for (const clang::Stmt *body : bodies)
    find_slots(tokens, *body, false, slots);
}

class Placer {
public:
  Placer(const Unit &unit, const Watch &watch)
      : unit_(unit), sources_(unit.ast().getSourceManager()), watch_(watch),
        file_(as_path(watch.file)) {}

  [[nodiscard]] std::vector<Slot> slots() const {
    std::vector<Slot> chosen;
    for (const clang::Decl *declaration : unit_.ast().getTranslationUnitDecl()->decls()) {
      const auto *function = dyn_cast<clang::FunctionDecl>(declaration);
      if (function == nullptr || !function->doesThisDeclarationHaveABody() ||
          sources_.isInSystemHeader(function->getLocation()))
        continue;
      std::vector<Slot> all;
      find_slots(unit_.tokens, *function->getBody(), true, all);
      const auto next = std::ranges::find_if(all, [&](const Slot &slot) {
        return line_of(sources_.getFileLoc(slot.last)) >= watch_.line;
      });
      const unsigned start = line_of(sources_.getFileLoc(function->getLocation()));
      if (next != all.end() &&
          (start != 0 ? start : line_of(sources_.getFileLoc(next->first))) <= watch_.line)
        chosen.push_back(*next);
      else
        add_uses_of_macro_line(all, chosen);
    }
    return chosen;
  }

private:
  // With a slash ahead, so that its end can be compared folder by folder.
  static std::string as_path(const std::string &name) {
    return ("/" / std::filesystem::path(name)).lexically_normal();
  }

  // 0 in another file.
  [[nodiscard]] unsigned line_of(clang::SourceLocation at) const {
    const clang::PresumedLoc place = sources_.getPresumedLoc(at);
    if (watch_.file.empty())
      return sources_.isWrittenInMainFile(at) ? place.getLine() : 0;
    const std::string name = as_path(place.getFilename());
    return name.ends_with(file_) || file_.ends_with(name) ? place.getLine() : 0;
  }

  [[nodiscard]] clang::SourceLocation in_macro_body(clang::SourceLocation at) const {
    while (sources_.isMacroArgExpansion(at))
      at = sources_.getImmediateExpansionRange(at).getBegin();
    return sources_.getSpellingLoc(at);
  }

  // A line of a macro's definition is reached wherever the macro is used.
  void add_uses_of_macro_line(const std::vector<Slot> &all, std::vector<Slot> &chosen) const {
    clang::SourceLocation first_on_line;
    for (const Slot &slot : all)
      if (const clang::SourceLocation written = in_macro_body(slot.first);
          slot.first.isMacroID() && line_of(written) == watch_.line &&
          (first_on_line.isInvalid() || written == first_on_line)) {
        first_on_line = written;
        chosen.push_back(slot);
      }
  }

  const Unit &unit_;
  const clang::SourceManager &sources_;
  const Watch &watch_;
  std::string file_;
};

// Closing braces go first, since another watch may start where one ends.
void add_insertions(const std::vector<Slot> &slots, const Watch &watch, unsigned index,
                    std::vector<Insertion> &insertions) {
  for (const Slot &slot : slots) {
    insertions.push_back(
        {slot.range.begin,
         {slot.needs_braces ? "{ if (" : "if (", watch.condition.empty() ? "1" : watch.condition,
          ") (void)(", watch.expression.empty() ? "0" : watch.expression, ");"},
         index});
    if (slot.needs_braces)
      insertions.insert(insertions.begin(), {slot.range.end, {"}"}, index});
  }
}

std::string flaw_in(const Unit &unit, const clang::Stmt &body) {
  for (const clang::Stmt *node : written_nodes(body)) {
    const auto *watch = dyn_cast<clang::IfStmt>(node);
    if (watch == nullptr || !unit.watch_at(watch->getIfLoc()))
      continue;
    const clang::QualType type = shown_by(*watch).getType();
    if (type->isVoidType() || type->isOpenCLSpecificType() || type->isAtomicType())
      return fmt::format("a value of type `{}` cannot be shown", type.getAsString());
    if (std::string effect = EffectFinder(unit.ast()).find(*watch, nullptr); !effect.empty())
      return effect;
  }
  return {};
}

// Empty if all its watches are good.
std::string problem_in(const Unit &unit) {
  std::string problem;
  for (const llvm::StringRef line : llvm::split(unit.errors, '\n'))
    if (!line.empty() && !line.starts_with("In file included from"))
      problem += line.str() + '\n';
  for (const clang::Decl *declaration : unit.ast().getTranslationUnitDecl()->decls())
    if (problem.empty() && declaration->hasBody())
      problem = flaw_in(unit, *declaration->getBody());
  return problem;
}

} // namespace

std::unique_ptr<Unit> with_watches(std::unique_ptr<Unit> plain, Parser parse,
                                   llvm::ArrayRef<Watch> watches,
                                   std::vector<WatchOutcome> &outcomes) {
  std::unique_ptr<Unit> watched;
  std::vector<Insertion> accepted;
  for (const auto [index, watch] : llvm::enumerate(watches)) {
    const std::vector<Slot> slots = Placer(*plain, watch).slots();
    if (slots.empty())
      continue;
    WatchOutcome &outcome = outcomes[index];
    if (!is_self_contained(watch.expression) || !is_self_contained(watch.condition)) {
      outcome.problem = "it has a `;`, a `#` or parentheses that do not match";
      continue;
    }
    std::vector<Insertion> tried = accepted;
    add_insertions(slots, watch, index, tried);
    std::unique_ptr<Unit> unit = parse(tried);
    if (std::string problem = problem_in(*unit); !problem.empty()) {
      outcome.problem = std::move(problem);
      continue;
    }
    outcome.is_placed = true;
    accepted = std::move(tried);
    watched = std::move(unit);
  }
  return watched ? std::move(watched) : std::move(plain);
}

} // namespace kcheck::passes

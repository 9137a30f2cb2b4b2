#include "passes/opencl/frontend/limits.h"

#include <clang/Lex/Preprocessor.h>

namespace kcheck::passes {
namespace {

namespace tok = clang::tok;

constexpr std::uint64_t most_mebibytes = 32;
constexpr unsigned most_tokens = 4'000'000;
constexpr std::uint64_t most_steps = 16'000'000;
constexpr unsigned most_includes = 100'000;
constexpr unsigned deepest_brackets = 1'000;
constexpr unsigned deepest_tree = 10'000;

// Either of these shows, while Clang still parses, that the tree will be far too deep.
constexpr unsigned longest_run = 20 * deepest_tree;
constexpr std::uintptr_t most_parser_stack = 128U << 20;

[[noreturn]] void refuse_at(const clang::SourceManager &sources, clang::SourceLocation at,
                            const std::string &reason) {
  const clang::PresumedLoc place = sources.getPresumedLoc(at);
  refuse(place.isValid() ? fmt::format("{}, at {}:{}", reason, place.getFilename(), place.getLine())
                         : reason);
}

std::string too_deep() {
  return fmt::format("its statements or expressions nest deeper than the limit of {}",
                     deepest_tree);
}

std::uintptr_t stack_position() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

class Meter : public clang::PPCallbacks {
public:
  explicit Meter(const clang::Preprocessor &preprocessor)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()) {}

  // Macros that expand to nothing make no token.
  void MacroExpands(const clang::Token &name, const clang::MacroDefinition & /*definition*/,
                    clang::SourceRange /*range*/, const clang::MacroArgs * /*args*/) override {
    take_steps(1, name.getLocation());
  }

  void FileChanged(clang::SourceLocation at, FileChangeReason reason,
                   clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*left*/) override {
    if (reason == EnterFile && ++includes_ > most_includes)
      refuse_at(sources_, at,
                fmt::format("it follows more than the limit of {} #includes", most_includes));
  }

  // Whether the token is for the parser, rather than part of a directive or a macro's argument.
  bool count(const clang::Token &token) {
    const clang::SourceLocation at = token.getLocation();
    // Pasting can double one token's length at each step.
    take_steps(1 + (token.isAnnotation() ? 0 : token.getLength() / sizeof token), at);
    if (stack_position() + most_parser_stack < stack_start_)
      refuse_at(sources_, at, too_deep());
    if (std::exchange(tokens_, preprocessor_.getTokenCount()) == preprocessor_.getTokenCount())
      return false;
    if (tokens_ > most_tokens)
      refuse_at(sources_, at,
                fmt::format("it expands to more than the limit of {} tokens", most_tokens));
    follow_nesting(token);
    return true;
  }

private:
  void take_steps(std::uint64_t count, clang::SourceLocation at) {
    steps_ += count;
    if (steps_ > most_steps)
      refuse_at(
          sources_, at,
          fmt::format("expanding its macros takes more than the limit of {} steps", most_steps));
  }

  void follow_nesting(const clang::Token &token) {
    if (token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace))
      levels_.emplace_back();
    else if (token.isOneOf(tok::r_paren, tok::r_square, tok::r_brace) && levels_.size() > 1)
      levels_.pop_back();
    if (levels_.size() > deepest_brackets + 1)
      refuse_at(sources_, token.getLocation(),
                fmt::format("its brackets nest deeper than the limit of {}", deepest_brackets));
    Level &level = levels_.back();
    if (token.is(tok::kw_else))
      ++level.elses;
    else if (token.is(tok::kw_if) && level.run == 0)
      level.elses = 0;
    if (token.isOneOf(tok::comma, tok::semi, tok::r_brace))
      level.run = 0;
    else if (!token.isLiteral())
      ++level.run;
    if (level.run > longest_run || level.elses > deepest_tree)
      refuse_at(sources_, token.getLocation(), too_deep());
  }

  // What lies directly within one pair of brackets.
  struct Level {
    unsigned run = 0;   // Tokens since the last separator.
    unsigned elses = 0; // In the current chain, which Clang takes quadratic time over.
  };

  const clang::Preprocessor &preprocessor_;
  const clang::SourceManager &sources_;
  std::uintptr_t stack_start_ = stack_position();
  std::uint64_t steps_ = 0;
  unsigned tokens_ = 0;
  unsigned includes_ = 0;
  std::vector<Level> levels_{Level{}};
};

const clang::Stmt *tree_of(const clang::Decl &declaration) {
  const auto *variable = dyn_cast<clang::VarDecl>(&declaration);
  return variable != nullptr ? variable->getInit() : declaration.getBody();
}

} // namespace

void check_size(std::uint64_t bytes) {
  if (bytes > most_mebibytes << 20)
    refuse(fmt::format("with all that it includes, it is larger than the limit of {} MiB",
                       most_mebibytes));
}

void lex_within_limits(clang::Preprocessor &preprocessor,
                       std::function<void(const clang::Token &)> consume) {
  auto meter = std::make_unique<Meter>(preprocessor);
  preprocessor.setPreprocessToken(true);
  preprocessor.setTokenWatcher(
      [&meter = *meter, consume = std::move(consume)](const clang::Token &token) {
        if (meter.count(token))
          consume(token);
      });
  preprocessor.addPPCallbacks(std::move(meter));
}

void check_depth(const clang::ASTContext &ast) {
  for (const clang::Decl *declaration : ast.getTranslationUnitDecl()->decls()) {
    std::vector<std::pair<const clang::Stmt *, unsigned>> pending{{tree_of(*declaration), 0}};
    while (!pending.empty()) {
      const auto [node, depth] = pending.back();
      pending.pop_back();
      if (node == nullptr)
        continue;
      if (depth > deepest_tree)
        refuse_at(ast.getSourceManager(), node->getBeginLoc(), too_deep());
      for (const clang::Stmt *child : node->children())
        pending.emplace_back(child, isa<clang::ImplicitCastExpr>(node) ? depth : depth + 1);
    }
  }
}

} // namespace kcheck::passes

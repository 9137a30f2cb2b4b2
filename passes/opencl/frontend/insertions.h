// Code that is not in the source, and that the parser gets as if it were.
#pragma once

#include "passes/opencl/frontend/clang_ast.h"

namespace clang {
class Preprocessor;
}

namespace kcheck::passes {

struct Insertion {
  unsigned before = 0; // The index that the next token has without any insertion.
  // Each is read by itself, so a user's text cannot swallow what follows it, and a diagnostic shows
  // nothing else.
  std::vector<std::string> pieces;
  unsigned watch = 0;
};

class Insertions {
public:
  // Those at one place keep their order.
  explicit Insertions(std::vector<Insertion> all);

  // To be called with each token that the parser gets.
  void follow(clang::Preprocessor &preprocessor, clang::SourceLocation token);

  // The watch whose insertion the token there came from.
  [[nodiscard]] std::optional<unsigned> watch_at(const clang::SourceManager &sources,
                                                 clang::SourceLocation token) const;

private:
  std::vector<Insertion> pending_; // The next one last.
  unsigned own_tokens_ = 0;
  llvm::DenseMap<clang::FileID, unsigned> watches_;
};

// Whether the text can stand between parentheses without leaving them.
bool is_self_contained(const std::string &text);

} // namespace kcheck::passes

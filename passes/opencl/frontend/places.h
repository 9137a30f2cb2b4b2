// Turns Clang's locations into the places that reports show.
#pragma once

#include "passes/opencl/frontend/clang_ast.h"
#include "runtime/common/model/manifest.h"

namespace kcheck::passes {

class Places {
public:
  // Adds to `files` each source that a place lies in.
  Places(const clang::ASTContext &ast, std::vector<SourceFile> &files)
      : sources_(ast.getSourceManager()), language_(ast.getLangOpts()), files_(files) {}

  // `key` is the token that makes the construct what it is, such as a subscript's bracket: the
  // macros that it came through are the ones to show.
  Place place_of(clang::SourceRange range, clang::SourceLocation key);
  Position position_of(const clang::Decl &declaration);
  Position position_of(const clang::Stmt &node); // Of its keyword or operator.

private:
  Position position_of(clang::SourceLocation first, clang::SourceLocation last);

  const clang::SourceManager &sources_;
  const clang::LangOptions &language_;
  std::vector<SourceFile> &files_;
  llvm::DenseMap<clang::FileID, unsigned> file_indices_;
};

} // namespace kcheck::passes

#include "passes/opencl/frontend/places.h"

#include "passes/opencl/frontend/tokens.h"

#include <clang/Lex/Lexer.h>

namespace kcheck::passes {
namespace {

std::string as_named(llvm::StringRef path) {
  path.consume_front("/<headers>/");
  return path.str();
}

} // namespace

Place Places::place_of(clang::SourceRange range, clang::SourceLocation key) {
  clang::SourceLocation first = sources_.getFileLoc(range.getBegin());
  const clang::SourceLocation key_in_file = sources_.getFileLoc(key);
  if (!sources_.isWrittenInSameFile(first, key_in_file) || key_in_file < first)
    first = key_in_file;
  clang::SourceLocation last = range.getEnd();
  while (last.isMacroID())
    last = sources_.isMacroArgExpansion(last) ? sources_.getImmediateSpellingLoc(last)
                                              : sources_.getImmediateExpansionRange(last).getEnd();

  Place place{.at = position_of(first, last)};
  for (; key.isMacroID(); key = sources_.getImmediateMacroCallerLoc(key)) {
    const clang::SourceLocation written = sources_.getSpellingLoc(key);
    if (!sources_.isMacroArgExpansion(key) && !sources_.isWrittenInScratchSpace(written) &&
        !is_builtin_definition(sources_, written))
      place.macros.push_back({clang::Lexer::getImmediateMacroName(key, sources_, language_).str(),
                              position_of(written, written)});
  }
  std::ranges::reverse(place.macros);
  return place;
}

Position Places::position_of(const clang::Decl &declaration) {
  const clang::SourceLocation name = sources_.getFileLoc(declaration.getLocation());
  return position_of(name, name);
}

Position Places::position_of(const clang::Stmt &node) {
  const auto *expression = dyn_cast<clang::Expr>(&node);
  const clang::SourceLocation key = expression ? expression->getExprLoc() : node.getBeginLoc();
  return place_of(key, key).at;
}

Position Places::position_of(clang::SourceLocation first, clang::SourceLocation last) {
  const auto [file, offset] = sources_.getDecomposedLoc(first);
  const llvm::StringRef bytes = sources_.getBufferData(file);
  llvm::StringRef text = bytes;
  text.consume_front("\xEF\xBB\xBF");
  const unsigned mark = bytes.size() - text.size();
  const auto [entry, is_new] = file_indices_.try_emplace(file, files_.size());
  if (is_new) { // A file in memory has a name, and its buffer has none.
    const llvm::StringRef path = sources_.getFilename(first);
    files_.push_back({as_named(path.empty() ? sources_.getBufferName(first) : path), text.str()});
  }

  if (!sources_.isWrittenInSameFile(first, last) || last < first)
    last = first;
  const unsigned end =
      sources_.getFileOffset(last) + clang::Lexer::MeasureTokenLength(last, sources_, language_);
  const llvm::StringRef covered = bytes.slice(offset, end);
  const clang::PresumedLoc presumed = sources_.getPresumedLoc(first);
  const unsigned column = sources_.getColumnNumber(file, offset);
  return {.file = as_named(presumed.getFilename()),
          .line = presumed.getLine(),
          .column = column == offset + 1 ? column - mark : column,
          .length = static_cast<unsigned>(std::min(covered.find_first_of("\r\n"), covered.size())),
          .source = entry->second,
          .offset = offset - mark};
}

} // namespace kcheck::passes

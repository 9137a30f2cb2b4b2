#include "passes/opencl/frontend/insertions.h"

#include <clang/Lex/Preprocessor.h>

namespace kcheck::passes {

namespace tok = clang::tok;

Insertions::Insertions(std::vector<Insertion> all) : pending_(std::move(all)) {
  std::ranges::stable_sort(pending_, {}, &Insertion::before);
  std::ranges::reverse(pending_);
}

void Insertions::follow(clang::Preprocessor &preprocessor, clang::SourceLocation token) {
  clang::SourceManager &sources = preprocessor.getSourceManager();
  if (pending_.empty() || watch_at(sources, token))
    return;
  ++own_tokens_;
  std::vector<clang::Token> tokens;
  for (; !pending_.empty() && pending_.back().before == own_tokens_; pending_.pop_back())
    for (const std::string &piece : pending_.back().pieces) {
      const clang::FileID file =
          sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(piece, "<watch>"),
                               clang::SrcMgr::C_User, 0, 0, sources.getExpansionLoc(token));
      watches_[file] = pending_.back().watch;
      clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, preprocessor.getLangOpts());
      clang::Token next;
      for (lexer.LexFromRawLexer(next); next.isNot(tok::eof); lexer.LexFromRawLexer(next)) {
        if (next.is(tok::raw_identifier))
          preprocessor.LookUpIdentifierInfo(next);
        tokens.push_back(next);
      }
    }
  if (tokens.empty())
    return;
  auto stream = std::make_unique<clang::Token[]>(tokens.size());
  std::ranges::copy(tokens, stream.get());
  preprocessor.EnterTokenStream(std::move(stream), tokens.size(), false, false);
}

std::optional<unsigned> Insertions::watch_at(const clang::SourceManager &sources,
                                             clang::SourceLocation token) const {
  if (watches_.empty())
    return std::nullopt;
  const auto found = watches_.find(sources.getFileID(sources.getExpansionLoc(token)));
  return found != watches_.end() ? std::optional(found->second) : std::nullopt;
}

bool is_self_contained(const std::string &text) {
  clang::LangOptions language;
  language.LineComment = true;
  clang::Lexer lexer(clang::SourceLocation(), language, text.data(), text.data(),
                     text.data() + text.size());
  int depth = 0;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    depth += static_cast<int>(token.is(tok::l_paren)) - static_cast<int>(token.is(tok::r_paren));
    if (depth < 0 || token.isOneOf(tok::semi, tok::hash))
      return false;
  }
  return depth == 0;
}

} // namespace kcheck::passes

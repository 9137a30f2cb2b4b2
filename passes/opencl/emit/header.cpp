#include "passes/opencl/emit/header.h"

namespace kcheck::passes {

namespace tok = clang::tok;

Header::Header(const Tokens &tokens, const clang::FunctionDecl &function)
    : begin(tokens.index_of(function.getLocation())),
      open(tokens.index_of(function.getFunctionTypeLoc().getLParenLoc())),
      close(tokens.index_of(function.getFunctionTypeLoc().getRParenLoc())), end(close),
      has_parameters(function.getNumParams() > 0) {
  // Clang's own start leaves out attributes that come first.
  begin = std::min(begin, tokens.index_of(function.getBeginLoc()));
  while (begin > 0 && !tokens.is(begin - 1, tok::semi) && !tokens.is(begin - 1, tok::r_brace) &&
         !tokens.is(begin - 1, tok::l_brace))
    --begin;
  while (!tokens.is(end, tok::l_brace) && !tokens.is(end, tok::semi))
    ++end;
}

Code Header::parameters_and(const std::string &hidden) const {
  return has_parameters ? Code("(", TokenRange{open + 1, close}, ", ", hidden, ")")
                        : Code("(", hidden, ")");
}

} // namespace kcheck::passes

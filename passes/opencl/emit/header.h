#pragma once

#include "passes/opencl/emit/edits.h"

namespace kcheck::passes {

// The parts of a function's declaration.
struct Header {
  Header(const Tokens &tokens, const clang::FunctionDecl &function);

  [[nodiscard]] Code parameters_and(const std::string &hidden) const;

  unsigned begin = 0;
  unsigned open = 0; // The parentheses round its parameters.
  unsigned close = 0;
  unsigned end = 0; // The body's brace, or the prototype's semicolon.
  bool has_parameters = false;
};

} // namespace kcheck::passes

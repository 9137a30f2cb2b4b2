// Side-effect-free OpenCL C expressions, as trees.
#pragma once

#include "tool/debug/arithmetic.h"

#include <functional>

namespace kcheck::debug {

struct Expression {
  enum class Kind : std::uint8_t {
    Literal,
    Name,
    Unary,
    Binary, // Also gdb's `@`.
    Conditional,
    Subscript,
    Member,
    Call,
    Cast, // With several operands, a vector literal.
    SizeOf,
  };
  Kind kind = Kind::Literal;
  std::string word; // The name or the operator.
  std::vector<Expression> operands;
  Number number;
  unsigned type = 0; // Of a cast, or of a `sizeof` without an operand.
  std::string text;  // For messages.
  unsigned height = 0;
};

// Whether a name is a variable's, which hides a constant or a type.
using IsVariable = std::function<bool(const std::string &)>;

struct Token {
  enum class Kind : std::uint8_t { Name, Number, Sign };
  Kind kind = Kind::Sign;
  std::string text;
};

// With macros and enumerators replaced. These throw CommandError.
std::vector<Token> tokenize(std::string_view text, const Outline &outline,
                            const IsVariable &is_variable);
Expression parse_expression(std::vector<Token> tokens, Types &types, const IsVariable &is_variable);

} // namespace kcheck::debug

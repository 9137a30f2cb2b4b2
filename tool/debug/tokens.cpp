#include "tool/debug/expression.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck::debug {
namespace {

constexpr std::size_t most_tokens = 10'000;
constexpr std::size_t most_macro_depth = 200;

constexpr std::pair<std::string_view, std::string_view> predefined[] = {
    {"true", "1"},
    {"false", "0"},
    {"NULL", "((void *)0)"},
    {"CHAR_MAX", "127"},
    {"CHAR_MIN", "(-128)"},
    {"UCHAR_MAX", "255"},
    {"SHRT_MAX", "32767"},
    {"SHRT_MIN", "(-32768)"},
    {"USHRT_MAX", "65535"},
    {"INT_MAX", "0x7fffffff"},
    {"INT_MIN", "(-INT_MAX - 1)"},
    {"UINT_MAX", "0xffffffff"},
    {"LONG_MAX", "0x7fffffffffffffff"},
    {"LONG_MIN", "(-LONG_MAX - 1)"},
    {"ULONG_MAX", "0xffffffffffffffff"},
    {"FLT_MAX", "0x1.fffffep127f"},
    {"MAXFLOAT", "FLT_MAX"},
    {"FLT_MIN", "0x1p-126f"},
    {"FLT_EPSILON", "0x1p-23f"},
    {"DBL_MAX", "0x1.fffffffffffffp1023"},
    {"DBL_MIN", "0x1p-1022"},
    {"DBL_EPSILON", "0x1p-52"},
    {"INFINITY", "(1.0f / 0)"},
    {"HUGE_VALF", "INFINITY"},
    {"NAN", "(0.0f / 0)"},
    {"M_PI", "3.141592653589793"},
    {"M_PI_F", "((float)M_PI)"},
    {"M_E", "2.718281828459045"},
    {"M_E_F", "((float)M_E)"},
};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_name(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return code >= 0x80 || std::isalnum(code) != 0 || letter == '_' || letter == '$';
}

std::size_t number_length(std::string_view text) {
  const std::string_view exponents = text.starts_with("0x") || text.starts_with("0X") ? "pP" : "eE";
  std::size_t end = 1;
  while (end < text.size() && (is_in_name(text[end]) || text[end] == '.' ||
                               ((text[end] == '+' || text[end] == '-') &&
                                exponents.find(text[end - 1]) != std::string_view::npos)))
    ++end;
  return end;
}

Token take_character(std::string_view &text) {
  constexpr std::string_view escapes = "0abtnvfr\\'\"";
  constexpr std::array<char, escapes.size()> codes{0, 7, 8, 9, 10, 11, 12, 13, '\\', '\'', '"'};
  const bool is_escape = text.starts_with("'\\");
  const std::size_t end = is_escape ? 3 : 2;
  if (end >= text.size() || text[end] != '\'' ||
      (is_escape && escapes.find(text[2]) == std::string_view::npos))
    throw CommandError("a character is written as 'a' or '\\n'");
  const char letter = is_escape ? codes.at(escapes.find(text[2])) : text[1];
  text.remove_prefix(end + 1);
  return {Token::Kind::Number, std::to_string(static_cast<unsigned char>(letter))};
}

Token take_token(std::string_view &text) {
  if (text[0] == '\'')
    return take_character(text);
  Token::Kind kind = Token::Kind::Sign;
  std::size_t length = 1;
  if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]))) {
    kind = Token::Kind::Number;
    length = number_length(text);
  } else if (is_in_name(text[0])) {
    kind = Token::Kind::Name;
    length = std::ranges::find_if_not(text, is_in_name) - text.begin();
  }
  for (const char *pair : {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->", "++", "--"})
    length = text.starts_with(pair) ? 2 : length;
  Token token{kind, std::string(text.substr(0, length))};
  text.remove_prefix(length);
  if (token.text == "=" || token.text == "++" || token.text == "--")
    throw CommandError(fmt::format("`{}` would change the recording", token.text));
  return token;
}

class Expander {
public:
  Expander(const Outline &outline, const IsVariable &is_variable)
      : outline_(outline), is_variable_(is_variable) {}

  void add(std::string_view text) {
    while (!text.empty()) {
      if (std::isspace(static_cast<unsigned char>(text[0])) != 0) {
        text.remove_prefix(1);
        continue;
      }
      if (++taken_ > most_tokens || open_.size() > most_macro_depth)
        throw CommandError("the expression is too long");
      Token token = take_token(text);
      if (const auto body = token.kind == Token::Kind::Name ? body_of(token.text) : std::nullopt) {
        open_.push_back(token.text);
        add(*body);
        open_.pop_back();
      } else {
        tokens.push_back(std::move(token));
      }
    }
  }

  std::vector<Token> tokens;

private:
  [[nodiscard]] std::optional<std::string_view> body_of(const std::string &name) const {
    if (is_variable_(name) || std::ranges::find(open_, name) != open_.end())
      return std::nullopt;
    for (const NamedText &constant : outline_.constants)
      if (constant.name == name)
        return constant.text;
    for (const auto &[known, body] : predefined)
      if (known == name)
        return body;
    return std::nullopt;
  }

  const Outline &outline_;
  const IsVariable &is_variable_;
  std::vector<std::string> open_; // The macros that are being replaced.
  std::size_t taken_ = 0;
};

} // namespace

std::vector<Token> tokenize(std::string_view text, const Outline &outline,
                            const IsVariable &is_variable) {
  Expander expander(outline, is_variable);
  expander.add(text);
  return std::move(expander.tokens);
}

} // namespace kcheck::debug

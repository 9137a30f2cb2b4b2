// What can be learnt about OpenCL C without parsing it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

// Each with its `//`, or its `/*` and `*/`.
std::vector<std::string_view> comments_in(std::string_view source);
// With spaces in place of the bytes of comments, so that lines and columns stay.
std::string without_comments(std::string_view source);

// What follows the `#` of a preprocessor directive, such as `define N 4`. Empty for other lines.
std::string_view directive_in(std::string_view line);
// Whether the character can be a part of an identifier.
inline bool is_in_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}
// Whether `name` stands in `text` other than as a part of a longer name.
bool has_name(std::string_view text, std::string_view name);
bool mentions_a_kernel(std::string_view source);

std::string_view without_byte_order_mark(std::string_view text);
// Without their endings, which may be of any of the three kinds. Empty lines are kept.
std::vector<std::string_view> lines_of(std::string_view text);

// As a string literal of C, in ASCII.
std::string c_literal(std::string_view bytes);

} // namespace kcheck

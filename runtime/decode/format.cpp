#include "runtime/decode/format.h"

#include <algorithm>

namespace kcheck {
namespace {

constexpr std::string_view digits = "0123456789";

bool is_among(char character, std::string_view set) {
  return set.find(character) != std::string_view::npos;
}

bool is_letter(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

std::string_view take_run(std::string_view &text, std::string_view set) {
  const std::string_view run = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(run.size());
  return run;
}

bool take(std::string_view &text, char character) {
  const bool found = text.starts_with(character);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

std::optional<unsigned> take_number(std::string_view &text) {
  std::optional<unsigned> number;
  for (const char digit : take_run(text, digits))
    number = std::min(number.value_or(0) * 10 + (digit - '0'), widest_field);
  return number;
}

// `text` starts after the %, and is left at the conversion. C's own forms are read too, so that
// they can be explained.
Specifier take_modifiers(std::string_view &text) {
  Specifier specifier;
  for (const char flag : take_run(text, "-+ #0"))
    if (!is_among(flag, specifier.flags))
      specifier.flags += flag;
  specifier.stars += take(text, '*') ? 1 : 0;
  specifier.width = take_number(text);
  if (take(text, '.')) {
    if (take(text, '*'))
      ++specifier.stars;
    else
      specifier.precision = take_number(text).value_or(0);
  }
  if (take(text, 'v'))
    specifier.lanes = std::max(take_number(text).value_or(1), 1U);
  specifier.length = take_run(text, "hlLzjt");
  return specifier;
}

std::string vector_flaw(const Specifier &specifier) {
  using enum Specifier::Takes;
  const unsigned lanes = specifier.lanes;
  if (lanes != 2 && lanes != 3 && lanes != 4 && lanes != 8 && lanes != 16)
    return "a vector has 2, 3, 4, 8 or 16 lanes";
  if (specifier.takes() != Integer && specifier.takes() != Float)
    return "only numbers can be printed as vectors";
  if (specifier.length.empty())
    return "a vector needs its lanes' size (hh, h, hl or l)";
  return {};
}

} // namespace

Specifier::Takes Specifier::takes() const {
  if (is_among(conversion, "diouxX"))
    return Takes::Integer;
  if (is_among(conversion, "aAeEfFgG"))
    return Takes::Float;
  if (conversion == 'c')
    return Takes::Character;
  if (conversion == 's')
    return Takes::String;
  return conversion == 'p' ? Takes::Pointer : Takes::Unknown;
}

unsigned Specifier::bytes() const {
  if (length == "hh")
    return 1;
  if (length == "h")
    return 2;
  return length.empty() || length == "hl" ? 4 : 8;
}

std::string Specifier::flaw() const {
  if (takes() == Takes::Unknown)
    return std::string("there is no conversion `") + conversion + '`';
  if (stars > 0)
    return "OpenCL C has no `*` for a width or a precision";
  if (!length.empty() && length != "hh" && length != "h" && length != "hl" && length != "l")
    return "OpenCL C has no length `" + length + '`';
  const bool is_number = takes() == Takes::Integer || takes() == Takes::Float;
  if ((!is_number && !length.empty()) || (takes() == Takes::Float && length == "hh"))
    return "`" + length + "` does not go with `" + conversion + '`';
  if (lanes > 0)
    return vector_flaw(*this);
  return length == "hl" ? "`hl` is only for vectors" : "";
}

std::string Specifier::spelling() const {
  return '%' + flags + (width ? std::to_string(*width) : "") +
         (precision ? '.' + std::to_string(*precision) : "") +
         (lanes > 0 ? 'v' + std::to_string(lanes) : "") + length + conversion;
}

Format parse_format(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  Format format;
  while (!text.empty()) {
    const std::string_view start = text;
    if (!take(text, '%')) {
      format.pieces.push_back({std::string(text.substr(0, text.find('%')))});
      text.remove_prefix(format.pieces.back().text.size());
      continue;
    }
    Specifier specifier = take_modifiers(text);
    if (take(text, '%')) {
      format.pieces.push_back({"%"});
    } else if (text.empty() || !is_letter(text.front())) {
      format.has_lone_percent = true;
      format.pieces.push_back({std::string(start.begin(), text.begin())});
    } else {
      specifier.conversion = text.front();
      text.remove_prefix(1);
      format.arguments += specifier.stars + 1;
      format.pieces.push_back(
          {std::string(start.begin(), text.begin()), specifier, format.arguments - 1});
    }
  }
  return format;
}

} // namespace kcheck

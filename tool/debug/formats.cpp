#include "tool/debug/formats.h"

#include "runtime/common/support/strings.h"
#include "runtime/decode/value_text.h"
#include "tool/debug/listing.h"

#include <fmt/core.h>

#include <cmath>

namespace kcheck::debug {
namespace {

using enum Scalar::Kind;

constexpr std::string_view letters = "xduotcf";
constexpr std::string_view units = "bhwg";

std::string scalar_text(Scalar scalar, std::uint64_t bits, char letter) {
  if (letter == 'x')
    return fmt::format("{:#x}", bits);
  if (letter == 'o')
    return fmt::format("{:#o}", bits);
  if (letter == 't')
    return fmt::format("{:b}", bits);
  if (scalar.kind == Float)
    return fmt::format("{:.0f}", std::trunc(from_bits(scalar, bits)));
  if (letter == 'c' && bits >= ' ' && bits <= '~')
    return fmt::format("{} '{}'", bits, static_cast<char>(bits));
  if (letter == 'u' || (letter == 'c' && scalar.kind != Signed))
    return std::to_string(bits);
  return fmt::format("{:.0f}", from_bits({Signed, scalar.size}, bits));
}

} // namespace

Format take_memory_format(std::string_view &text) {
  if (!text.starts_with('/'))
    return {};
  const std::string_view word = text.substr(1, text.find_first_of(" \t*&($") - 1);
  text = trim(text.substr(word.size() + 1));
  const std::string_view digits = word.substr(0, word.find_first_not_of("0123456789"));
  Format format{.count = whole_number(digits)};
  if (!digits.empty() && !format.count)
    throw CommandError(fmt::format("the count {} is too large", digits));
  for (const char letter : word.substr(digits.size())) {
    if (const std::size_t power = units.find(letter); power != std::string_view::npos)
      format.unit = 1U << power;
    else if (letters.find(letter) != std::string_view::npos)
      format.letter = letter;
    else
      throw CommandError(
          fmt::format("there is no format /{}, only /x, /d, /u, /o, /t, /c and /f", word));
  }
  return format;
}

char take_format(std::string_view &text) {
  const Format format = take_memory_format(text);
  if (format.count || format.unit != 0)
    throw CommandError("only `x` takes a count or a size");
  return format.letter;
}

std::string formatted_text(View &view, const Value &value, char letter) {
  if (letter == 0 || letter == 'f')
    return view.text(value);
  return value_text(
      view.debuggee.recording.manifest, value.type, view.load(value).bytes,
      [&](const Type &type, std::uint64_t bits) { return scalar_text(type.scalar, bits, letter); });
}

unsigned examined_type(Types &types, unsigned element, const Format &format) {
  const Type &type = types[element];
  const bool is_float = is_numeric(type) && type.scalar.kind == Float;
  const bool wants_float = format.letter == 0 ? is_float : format.letter == 'f';
  const unsigned own = is_numeric(type) ? type.scalar.size : 0;
  const unsigned size = format.unit != 0 ? format.unit : format.letter == 'c' ? 1 : own;
  if (size == own && (own == 0 || wants_float == is_float))
    return element;
  if (format.letter == 'f' && size == 1)
    throw CommandError("no floating-point number has one byte");
  return types.number({format.letter == 'f' ? Float : Signed, size});
}

} // namespace kcheck::debug

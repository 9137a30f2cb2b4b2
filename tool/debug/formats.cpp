#include "tool/debug/formats.h"

#include "runtime/common/support/strings.h"
#include "tool/debug/listing.h"

#include <fmt/core.h>

#include <cmath>

namespace kcheck::debug {
namespace {

using enum Scalar::Kind;

constexpr std::string_view letters = "xduotcf";
constexpr std::string_view units = "bhwg";
constexpr std::size_t most_shown_numbers = 200;

std::string scalar_text(View &view, const Value &value, char letter) {
  const Scalar scalar = view.type_of(value).scalar;
  Value as_bits = value;
  as_bits.type = view.debuggee.types.number({Unsigned, scalar.size});
  const std::optional<Number> number = view.number_in(as_bits);
  if (!number)
    return "<unknown>";
  const auto bits = static_cast<std::uint64_t>(number->lanes[0]);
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

std::string parts_text(View &view, const Value &value, char letter, std::size_t &room) {
  Types &types = view.debuggee.types;
  const Type &type = view.type_of(value);
  if (type.kind == Type::Kind::Scalar) {
    room -= room > 0 ? 1 : 0;
    return scalar_text(view, value, letter);
  }
  const bool is_vector = type.kind == Type::Kind::Vector;
  if (!is_vector && type.fields.empty())
    return view.text(value);
  std::string list;
  for (std::uint64_t at = 0; at < (is_record(type) ? type.fields.size() : type.count); ++at) {
    list += at == 0 ? "" : ", ";
    if (room == 0) {
      list += "...";
      break;
    }
    Field field = is_vector ? Field{.type = types.number(type.scalar)}
                            : type.fields[is_record(type) ? at : 0];
    field.offset += is_record(type) ? 0 : at * types[field.type].size;
    list += field.name.empty() ? "" : field.name + " = ";
    list += parts_text(view, view.part(value, field.type, static_cast<std::int64_t>(field.offset)),
                       letter, room);
  }
  return is_vector ? '(' + list + ')' : '{' + list + '}';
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
  std::size_t room = most_shown_numbers;
  return letter == 0 || letter == 'f' ? view.text(value)
                                      : parts_text(view, view.load(value), letter, room);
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

#include "runtime/decode/conversion.h"

#include "runtime/common/os/text.h"

#include <fmt/core.h>

#include <bit>
#include <cstdio>

namespace kcheck {
namespace {

using Kind = ArgumentShape::Kind;
using Takes = Specifier::Takes;

bool is_integer(Kind kind) { return kind == Kind::Signed || kind == Kind::Unsigned; }

bool same_class(const Specifier &specifier, const ArgumentShape &shape) {
  switch (specifier.takes()) {
  case Takes::Integer:
    return is_integer(shape.kind);
  case Takes::Character:
    return is_integer(shape.kind) && shape.lanes == 0 && shape.bytes <= 4;
  case Takes::Float:
    return shape.kind == Kind::Float;
  case Takes::String:
    return shape.kind == Kind::String;
  case Takes::Pointer:
    return shape.kind == Kind::Pointer || shape.kind == Kind::String;
  case Takes::Unknown:
    break;
  }
  return false;
}

char usual_conversion(Kind kind) {
  constexpr std::array by_kind{'d', 'u', 'f', 'p', 's', 'p'};
  return by_kind.at(static_cast<std::size_t>(kind));
}

std::string usual_length(const ArgumentShape &shape) {
  if (shape.lanes == 0)
    return is_integer(shape.kind) && shape.bytes == 8 ? "l" : "";
  if (shape.bytes <= 2)
    return shape.bytes == 1 ? "hh" : "h";
  return shape.bytes == 4 ? "hl" : "l";
}

template <typename Number>
std::string c_format(Specifier specifier, const char *length, Number number) {
  specifier.lanes = 0;
  specifier.length = length;
  std::array<char, widest_field + 320> text; // The largest double has 309 digits.
  std::snprintf(text.data(), text.size(), specifier.spelling().c_str(), number);
  return text.data();
}

std::string padded(const Specifier &specifier, std::string text) {
  const std::size_t width = specifier.width.value_or(0);
  const bool to_left = specifier.flags.find('-') != std::string::npos;
  if (text.size() < width)
    text.insert(to_left ? text.size() : 0, width - text.size(), ' ');
  return text;
}

std::string convert_lane(const Specifier &specifier, const ArgumentShape &shape,
                         std::uint64_t bits) {
  const unsigned spare_bits = 64 - 8 * specifier.bytes();
  switch (specifier.takes()) {
  case Takes::Character:
    return padded(specifier, std::string(1, static_cast<char>(bits)));
  case Takes::Pointer:
    return padded(specifier, fmt::format("{:#x}", bits));
  case Takes::Float:
    return c_format(specifier, "",
                    shape.bytes == 8 ? std::bit_cast<double>(bits)
                                     : std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  default:
    if (specifier.conversion == 'd' || specifier.conversion == 'i')
      return c_format(specifier, "ll", static_cast<long long>(bits << spare_bits) >> spare_bits);
    return c_format(specifier, "ll",
                    static_cast<unsigned long long>(bits << spare_bits) >> spare_bits);
  }
}

// Loses neither a sign nor a digit.
Specifier faithful(const Specifier &given, const ArgumentShape &shape) {
  Specifier specifier = nearest_fit(given, shape);
  if (shape.kind == Kind::Float && given.takes() != Takes::Float) {
    specifier.conversion = 'g';
    specifier.precision = shape.bytes == 8 ? 17 : 9;
  }
  return specifier;
}

} // namespace

ArgumentShape shape_of(const Manifest &manifest, const PrintArgument &argument) {
  if (argument.is_string)
    return {Kind::String};
  const Type &type = manifest.types.at(argument.type);
  if (type.kind != Type::Kind::Scalar && type.kind != Type::Kind::Vector)
    return {};
  constexpr std::array kinds{Kind::Signed, Kind::Unsigned, Kind::Float, Kind::Pointer};
  return {kinds.at(static_cast<std::size_t>(type.scalar.kind)), type.scalar.size,
          type.kind == Type::Kind::Vector ? static_cast<unsigned>(type.count) : 0};
}

bool fits(const Specifier &specifier, const ArgumentShape &shape) {
  if (!specifier.flaw().empty() || !same_class(specifier, shape) || specifier.lanes != shape.lanes)
    return false;
  if (shape.lanes > 0)
    return specifier.bytes() == shape.bytes;
  if (shape.kind == Kind::Float)
    return specifier.length != "h" || shape.bytes == 2;
  // Whatever is narrower than int arrives as an int.
  return !is_integer(shape.kind) || (specifier.bytes() == 8) == (shape.bytes == 8);
}

Specifier nearest_fit(const Specifier &given, const ArgumentShape &shape) {
  Specifier specifier = given;
  specifier.stars = 0;
  specifier.lanes = shape.lanes;
  specifier.length = usual_length(shape);
  const bool is_decimal = std::string_view("diu").find(given.conversion) != std::string_view::npos;
  if (!same_class(given, shape))
    specifier.precision.reset();
  if (!same_class(given, shape) || is_decimal)
    specifier.conversion = usual_conversion(shape.kind);
  return specifier;
}

std::string convert(const Specifier &specifier, const ArgumentShape &shape,
                    const PrintedValue &value) {
  if (shape.kind == Kind::Unprintable)
    return "?";
  const Specifier used = fits(specifier, shape) ? specifier : faithful(specifier, shape);
  if (shape.kind == Kind::String)
    return padded(used, value.text.substr(0, used.precision.value_or(value.text.size())));
  const os::PlainLocale locale;
  std::string text;
  for (std::size_t lane = 0; lane < value.lanes.size(); ++lane)
    text += (lane > 0 ? "," : "") + convert_lane(used, shape, value.lanes[lane]);
  return text;
}

} // namespace kcheck

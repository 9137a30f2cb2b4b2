#include "tool/launch/numbers.h"

#include "runtime/common/model/scalars.h"

#include <CL/cl_half.h>
#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace kcheck {
namespace {

using enum Scalar::Kind;
static_assert(std::endian::native == std::endian::little);
static_assert(std::numeric_limits<long double>::digits >= 64, "it has to hold any scalar exactly");

void store_bits(std::uint64_t bits, Scalar scalar, char *to) {
  std::memcpy(to, &bits, scalar.size);
}

// Whether the number stayed finite, or never was.
bool store_float(double number, Scalar scalar, char *to) {
  store_bits(float_bits(scalar, number), scalar, to);
  return std::isfinite(load_scalar(scalar, to)) || !std::isfinite(number);
}

std::string_view word_of(const Value &value) {
  if (value.kind != Value::Kind::Word)
    throw LineError("expected a number", value.span);
  return value.text;
}

struct Integer {
  bool negative = false;
  bool decimal = true;
  std::uint64_t magnitude = 0;
};

Integer parse_integer(const Value &value) {
  std::string_view digits = word_of(value);
  if (digits == "true" || digits == "false")
    return {.magnitude = digits == "true" ? 1U : 0U};
  Integer result{.negative = digits.starts_with('-')};
  digits.remove_prefix(result.negative || digits.starts_with('+') ? 1 : 0);
  digits = digits.substr(0, digits.find_last_not_of("uUlL") + 1);

  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const int letter = std::tolower(static_cast<unsigned char>(digits[1]));
    if (std::isdigit(letter) != 0)
      throw LineError(fmt::format("'{}' may be octal or decimal; drop the leading 0, or write 0o "
                                  "for octal",
                                  value.text),
                      value.span);
    base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
  }
  result.decimal = base == 10;
  digits.remove_prefix(result.decimal ? 0 : 2);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), result.magnitude, base);
  if (error == std::errc::invalid_argument || end != digits.end())
    throw LineError(fmt::format("'{}' is not a whole number", value.text), value.span);
  if (error != std::errc())
    throw LineError(fmt::format("'{}' does not fit 64 bits", value.text), value.span);
  return result;
}

// As in C, -1 sets every bit of an unsigned type, and 0xff every bit of a char.
void store_integer(const Value &value, Scalar scalar, char *to) {
  const Integer number = parse_integer(value);
  const std::uint64_t all_ones = UINT64_MAX >> (64 - (8 * scalar.size));
  const std::uint64_t highest = scalar.kind == Signed ? all_ones / 2 : all_ones;
  const std::uint64_t lowest = (all_ones / 2) + 1;
  if (number.magnitude > (number.negative ? lowest : number.decimal ? highest : all_ones))
    throw LineError(fmt::format("{} does not fit {}, which holds {} to {}", value.text,
                                scalar_name(scalar),
                                scalar.kind == Signed ? fmt::format("-{}", lowest) : "0", highest),
                    value.span);
  store_bits(number.negative ? -number.magnitude : number.magnitude, scalar, to);
}

// What x86 gives, and so NumPy, is the lowest integer wherever the number is out of range.
template <typename Int>
std::uint64_t truncate(double number) {
  constexpr auto lowest = static_cast<double>(std::numeric_limits<Int>::min());
  return static_cast<Int>(number >= lowest && number < -lowest ? number : lowest);
}

} // namespace

std::string scalar_name(Scalar scalar) {
  if (scalar.kind == Float)
    return scalar.size == 2 ? "half" : scalar.size == 4 ? "float" : "double";
  constexpr std::array names{"char", "short", "int", "long"};
  return std::string(scalar.kind == Signed ? "" : "u") + names.at(std::countr_zero(scalar.size));
}

std::uint64_t float_bits(Scalar scalar, double number) {
  return scalar.size == 2   ? cl_half_from_double(number, CL_HALF_RTE)
         : scalar.size == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(number))
                            : std::bit_cast<std::uint64_t>(number);
}

std::uint64_t parse_whole(const Value &value) {
  const Integer number = parse_integer(value);
  if (number.negative)
    throw LineError(fmt::format("a size cannot be negative, as {} is", value.text), value.span);
  return number.magnitude;
}

double parse_real(const Value &value) {
  const std::string text(word_of(value));
  char *end = nullptr;
  errno = 0;
  const double number = std::strtod(text.c_str(), &end);
  const std::string_view suffix = end;
  if (end == text.c_str() || suffix.size() > 1 ||
      suffix.find_first_not_of("fFhH") != std::string_view::npos)
    throw LineError(fmt::format("'{}' is not a number", text), value.span);
  if (errno == ERANGE && std::isinf(number))
    throw LineError(fmt::format("{} is too large even for double", text), value.span);
  return number;
}

void store_written(const Value &value, Scalar scalar, char *to) {
  if (scalar.kind != Float)
    store_integer(value, scalar, to);
  else if (!store_float(parse_real(value), scalar, to))
    throw LineError(fmt::format("{} is too large for {}", value.text, scalar_name(scalar)),
                    value.span);
}

void store_computed(double number, Scalar scalar, char *to) {
  if (scalar.kind == Float)
    store_float(number, scalar, to);
  else if (scalar.size < 4 || (scalar.size == 4 && scalar.kind == Signed))
    store_bits(truncate<std::int32_t>(number), scalar, to);
  else if (scalar.kind != Signed && number >= 0x1p63)
    store_bits(truncate<std::int64_t>(number - 0x1p63) ^ (1ULL << 63), scalar, to);
  else
    store_bits(truncate<std::int64_t>(number), scalar, to);
}

bool convert(Scalar from_scalar, const char *from, Scalar to_scalar, char *to) {
  const long double number = load_scalar(from_scalar, from);
  if (to_scalar.kind == Float)
    return store_float(static_cast<double>(number), to_scalar, to);
  if (std::isnan(number) || number < -0x1p63L || number >= 0x1p64L)
    return false;
  const auto magnitude = static_cast<std::uint64_t>(std::abs(number));
  store_bits(number < 0 ? -magnitude : magnitude, to_scalar, to);
  return load_scalar(to_scalar, to) == number;
}

std::string show_number(Scalar scalar, const char *from) {
  const long double number = load_scalar(scalar, from);
  if (scalar.kind == Signed)
    return fmt::to_string(static_cast<std::int64_t>(number));
  if (scalar.kind != Float)
    return fmt::to_string(static_cast<std::uint64_t>(number));
  return scalar.size == 8 ? fmt::to_string(static_cast<double>(number))
                          : fmt::to_string(static_cast<float>(number));
}

} // namespace kcheck

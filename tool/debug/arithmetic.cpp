#include "tool/debug/arithmetic.h"

#include "runtime/common/model/scalars.h"
#include "tool/launch/numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kcheck::debug {
namespace {

using enum Scalar::Kind;

constexpr Scalar wide{Unsigned, 8};

Scalar promoted(Scalar scalar) {
  return scalar.kind != Float && scalar.size < int_scalar.size ? int_scalar : scalar;
}

Scalar common(Scalar one, Scalar other) {
  one = promoted(one);
  other = promoted(other);
  const auto rank = [](Scalar scalar) {
    return std::tuple(scalar.kind == Float, scalar.size, scalar.kind == Unsigned);
  };
  return rank(one) > rank(other) ? one : other;
}

std::string name_of(const Number &number) {
  return scalar_name(number.scalar) +
         (number.is_vector() ? std::to_string(number.lanes.size()) : "");
}

// In a vector, a true lane has all its bits set.
Number comparison_result(Number number) {
  number.scalar = number.is_vector() ? Scalar{Signed, number.scalar.size} : int_scalar;
  for (long double &lane : number.lanes)
    lane = lane == 0 ? 0 : number.is_vector() ? -1 : 1;
  return number;
}

std::optional<bool> compare(std::string_view sign, long double left, long double right) {
  if (sign == "==" || sign == "!=")
    return (left == right) == (sign == "==");
  if (sign == "<" || sign == ">")
    return sign == "<" ? left < right : left > right;
  if (sign == "<=" || sign == ">=")
    return sign == "<=" ? left <= right : left >= right;
  if (sign == "&&" || sign == "||")
    return sign == "&&" ? left != 0 && right != 0 : left != 0 || right != 0;
  return std::nullopt;
}

// Narrower floats come out the same when they are rounded from a double.
double real_result(char sign, double left, double right) {
  const double result = sign == '+'   ? left + right
                        : sign == '-' ? left - right
                        : sign == '*' ? left * right
                                      : left / right;
  return std::isnan(result) ? NAN : result;
}

std::uint64_t whole_result(char sign, Scalar scalar, long double left, long double right) {
  const std::uint64_t one = to_bits(wide, left);
  const std::uint64_t other = to_bits(wide, right);
  const std::uint64_t shift = other % (8 * scalar.size);
  switch (sign) {
  case '+':
    return one + other;
  case '-':
    return one - other;
  case '*':
    return one * other;
  case '&':
    return one & other;
  case '|':
    return one | other;
  case '^':
    return one ^ other;
  case '<':
    return one << shift;
  case '>':
    return left < 0 ? ~(~one >> shift) : one >> shift;
  default:
    if (right == 0)
      throw CommandError("division by zero");
    const long double rest = std::fmod(left, right);
    return to_bits(wide, sign == '%' ? rest : (left - rest) / right);
  }
}

Number parse_float(const std::string &text) {
  char *end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const std::string_view suffix = end;
  if (suffix == "f" || suffix == "F")
    return {{Float, 4}, {std::strtof(text.c_str(), nullptr)}};
  if (!suffix.empty() && suffix != "h" && suffix != "H")
    throw CommandError(fmt::format("`{}` is not a number", text));
  return converted({{Float, 8}, {number}}, {Float, suffix.empty() ? 8U : 2U});
}

} // namespace

long double from_bits(Scalar scalar, std::uint64_t bits) { return load_scalar(scalar, &bits); }

std::uint64_t to_bits(Scalar scalar, long double number) {
  if (scalar.kind == Float)
    // A 64-bit integer would be rounded twice on its way through a double.
    return float_bits(scalar,
                      scalar.size == 4 ? static_cast<float>(number) : static_cast<double>(number));
  if (!(std::fabs(number) < 0x1p64L))
    throw CommandError(fmt::format("{} fits no integer", static_cast<double>(number)));
  const auto magnitude = static_cast<std::uint64_t>(std::fabs(number));
  return number < 0 ? -magnitude : magnitude;
}

Number truth(bool holds) { return {int_scalar, {holds ? 1.0L : 0.0L}}; }

Number converted(Number number, Scalar to, std::size_t lanes) {
  for (long double &lane : number.lanes)
    lane = from_bits(to, to_bits(to, lane));
  if (!number.is_vector())
    number.lanes.assign(lanes, number.lanes.at(0));
  number.scalar = to;
  return number;
}

void balance(Number &left, Number &right) {
  const Number &vector = left.is_vector() ? left : right;
  const Number &other = left.is_vector() ? right : left;
  if (vector.is_vector() && (other.is_vector() ? name_of(vector) != name_of(other)
                                               : other.is_float() && !vector.is_float()))
    throw CommandError(fmt::format("{} and {} do not go together", name_of(left), name_of(right)));
  const Scalar scalar = vector.is_vector() ? vector.scalar : common(left.scalar, right.scalar);
  const std::size_t lanes = vector.lanes.size();
  left = converted(std::move(left), scalar, lanes);
  right = converted(std::move(right), scalar, lanes);
}

Number apply_unary(std::string_view sign, Number operand) {
  if (sign == "!")
    return apply_binary("==", operand, truth(false));
  if (sign == "~" && operand.is_float())
    throw CommandError("`~` takes an integer");
  for (long double &lane : operand.lanes)
    lane = sign == "-" ? -lane : sign == "~" ? from_bits(wide, ~to_bits(wide, lane)) : lane;
  return converted(operand, operand.is_vector() ? operand.scalar : promoted(operand.scalar));
}

Number apply_binary(std::string_view sign, Number left, Number right) {
  const bool is_comparison = compare(sign, 0, 0).has_value();
  if (!is_comparison && (left.is_float() || right.is_float()) &&
      sign.find_first_of("+-*/") == std::string_view::npos)
    throw CommandError(fmt::format("`{}` takes integers", sign));
  if (sign == "<<" || sign == ">>")
    right = converted(right, left.is_vector() ? left.scalar : promoted(left.scalar));
  balance(left, right);
  for (std::size_t at = 0; at < left.lanes.size(); ++at) {
    long double &lane = left.lanes[at];
    if (is_comparison)
      lane = *compare(sign, lane, right.lanes[at]) ? 1 : 0;
    else if (left.is_float())
      lane = real_result(sign[0], static_cast<double>(lane), static_cast<double>(right.lanes[at]));
    else
      lane = from_bits(left.scalar, whole_result(sign[0], left.scalar, lane, right.lanes[at]));
  }
  return is_comparison ? comparison_result(left) : converted(left, left.scalar);
}

Number parse_literal(const std::string &text) {
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (text.find_first_of(is_hexadecimal ? ".pP" : ".eE") != std::string::npos)
    return parse_float(text);
  const bool is_binary = text.starts_with("0b");
  char *end = nullptr;
  errno = 0;
  const std::uint64_t number =
      std::strtoull(text.c_str() + (is_binary ? 2 : 0), &end, is_binary ? 2 : 0);
  const std::string_view suffix = end;
  if (errno != 0 || suffix.find_first_not_of("uUlL") != std::string_view::npos)
    throw CommandError(fmt::format("`{}` is not a number that fits a type", text));
  const bool is_unsigned = suffix.find_first_of("uU") != std::string_view::npos;
  const bool is_long = suffix.find_first_of("lL") != std::string_view::npos;
  const auto exact = static_cast<long double>(number);
  for (const Scalar scalar : {int_scalar, Scalar{Unsigned, 4}, Scalar{Signed, 8}})
    if ((scalar.kind == Signed ? !is_unsigned : is_unsigned || text[0] == '0') &&
        (scalar.size == 8 || !is_long) && from_bits(scalar, number) == exact)
      return {scalar, {exact}};
  return {wide, {exact}};
}

} // namespace kcheck::debug

#include "runtime/common/settings/values.h"

#include "runtime/common/support/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace kcheck {
namespace {

template <typename Number = std::uint64_t>
std::optional<Number> number_in(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

void set_check(Checks &checks, std::string_view name, bool on) {
  if (const auto *check = std::ranges::find(check_names, name, &CheckName::name);
      check != check_names.end())
    checks.*check->is_on = on;
  else if (name == "all")
    checks = Checks::all(on);
  else if (name == "none" && on)
    checks = Checks::all(false);
  else
    throw SettingError(fmt::format("there is no check '{}'; the checks are {}", name,
                                   fmt::join(Checks::all(true).names(), ", ")));
}

// A file's name may hold colons, and so may the rest: the line is the first number between two.
Watch parse_place(std::string_view text, std::string_view form) {
  for (std::size_t start = 0, colon = text.find(':'); colon != std::string_view::npos;
       start = colon + 1, colon = text.find(':', start)) {
    const auto line = number_in(trim(text.substr(start, colon - start)));
    const std::string_view rest = trim(text.substr(colon + 1));
    if (line && *line > 0 && *line <= UINT32_MAX && !rest.empty())
      return {.file = std::string(trim(text.substr(0, start == 0 ? 0 : start - 1))),
              .line = static_cast<unsigned>(*line),
              .expression = std::string(rest)};
  }
  throw SettingError(fmt::format("'{}' is not of the form {}", text, form));
}

// The keyword cannot be part of an expression.
std::size_t find_if(std::string_view text) {
  const auto is_in_name = [&](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  std::size_t at = text.find("if");
  while (at != std::string_view::npos && (is_in_name(at - 1) || is_in_name(at + 2)))
    at = text.find("if", at + 1);
  return at;
}

} // namespace

Watch parse_watch(std::string_view text) {
  constexpr std::string_view form = "[FILE:]LINE:EXPR[ if COND]";
  Watch watch = parse_place(text, form);
  if (const std::size_t keyword = find_if(watch.expression); keyword != std::string::npos) {
    const std::string rest = watch.expression;
    watch.expression = trim(std::string_view(rest).substr(0, keyword));
    watch.condition = trim(std::string_view(rest).substr(keyword + 2));
    if (watch.expression.empty() || watch.condition.empty())
      throw SettingError(fmt::format("'{}' is not of the form {}", text, form));
  }
  return watch;
}

Watch parse_choice(std::string_view text) {
  Watch watch = parse_place(text, "[FILE:]LINE:COND");
  std::swap(watch.expression, watch.condition);
  return watch;
}

Checks parse_checks(std::string_view text) {
  const auto names = split(text, ", ");
  if (names.empty())
    throw SettingError("the list names no check; write 'none' for that");
  Checks checks = names.front().starts_with('-') ? Checks{} : Checks::all(false);
  for (const std::string_view name : names) {
    const bool removes = name.starts_with('-');
    set_check(checks, name.substr(removes ? 1 : 0), !removes);
  }
  return checks;
}

std::uint64_t parse_count(std::string_view text) {
  if (const auto number = number_in(trim(text)))
    return *number;
  throw SettingError(fmt::format("'{}' is not a whole number from 0 to {}", text, UINT64_MAX));
}

std::uint64_t parse_size(std::string_view text, std::uint64_t most) {
  std::string_view digits = trim(text);
  const auto last = static_cast<unsigned char>(digits.empty() ? '0' : digits.back());
  const auto unit = std::string_view("KMG").find(static_cast<char>(std::toupper(last)));
  const std::size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  digits.remove_suffix(shift == 0 ? 0 : 1);
  const auto number = number_in(digits);
  if (!number)
    throw SettingError(fmt::format("'{}' is not a size such as 4096, 64K, 16M or 1G", text));
  if (*number > most >> shift)
    throw SettingError(fmt::format("'{}' is more than the limit of {} bytes", text, most));
  return *number << shift;
}

std::array<std::uint64_t, 3> parse_item(std::string_view text) {
  const auto parts = split(text, ",");
  std::array<std::uint64_t, 3> item{};
  if (parts.size() > item.size() || std::ranges::count(text, ',') + 1 != std::ssize(parts))
    throw SettingError(fmt::format("'{}' is not a global id such as 5 or 5,0,2", text));
  std::ranges::transform(parts, item.begin(), parse_count);
  return item;
}

double parse_seconds(std::string_view text) {
  const double seconds = number_in<double>(text).value_or(-1);
  if (!std::isfinite(seconds) || seconds < 0)
    throw SettingError(fmt::format("'{}' is not a number of seconds, such as 10 or 0.5", text));
  return seconds;
}

bool parse_flag(std::string_view text) {
  if (text != "0" && text != "1")
    throw SettingError(fmt::format("'{}' is neither 1 nor 0", text));
  return text == "1";
}

} // namespace kcheck

#include "tool/launch/text_data.h"

#include "runtime/common/support/directive.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "tool/launch/numbers.h"
#include "tool/launch/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace kcheck {
namespace {

struct Row {
  std::size_t line = 0;
  std::vector<std::string_view> words;
};

[[noreturn]] void fail_at(std::size_t line, std::string_view why) {
  throw std::runtime_error(fmt::format("is text, and at line {}, {:.200}", line, why));
}

// Commas separate numbers only where nothing else does, since they may be decimal commas.
std::vector<std::string_view> words_in(std::string_view line, std::size_t number) {
  constexpr std::string_view padding = " \t\v\f[]\"";
  const char separator = line.find(';') != std::string_view::npos ? ';' : ',';
  if (line.find(separator) == std::string_view::npos) {
    if (line.find("\t\t") != std::string_view::npos)
      fail_at(number, "a value is missing between two tabs");
    return split(line, padding);
  }
  std::vector<std::string_view> words;
  while (line.find_first_not_of(padding) != std::string_view::npos) {
    const std::string_view cell = line.substr(0, line.find(separator));
    const std::vector<std::string_view> parts = split(cell, padding);
    if (parts.empty())
      fail_at(number, "a value is missing");
    const bool is_padded = parts[0].size() > 1 && parts[0][0] == '0' &&
                           std::isdigit(static_cast<unsigned char>(parts[0][1])) != 0;
    if (parts.size() > 1 || parts[0].find(',') != std::string_view::npos ||
        (separator == ',' && (is_padded || std::ranges::count(cell, '"') == 1)))
      fail_at(number, fmt::format("'{:.40}' is not one number; write decimal points, no thousands "
                                  "separators, and # ahead of a heading",
                                  trim(cell)));
    words.push_back(parts[0]);
    line.remove_prefix(std::min(cell.size() + 1, line.size()));
  }
  return words;
}

// A spreadsheet's errors, such as #N/A and #DIV/0!, start no comment.
std::string_view without_comment(std::string_view line) {
  const std::size_t mark = line.find('#');
  if (mark == std::string_view::npos)
    return line;
  const std::string_view word = line.substr(mark, line.find_first_of(",; \t", mark) - mark);
  const bool is_error = word.starts_with("#N/") || word.ends_with('!') || word.ends_with('?');
  return is_error ? line : line.substr(0, mark);
}

std::vector<Row> rows_in(std::string_view text) {
  std::vector<Row> rows;
  const bool is_list = trim(text).starts_with('[');
  std::size_t number = 0;
  for (std::string_view line : lines_of(text)) {
    ++number;
    line = trim(without_comment(line));
    if (line.find_first_not_of(" \t,;[]") == std::string_view::npos)
      continue;
    if (!is_list && (line.ends_with(',') || line.ends_with(';')))
      fail_at(number, "a value is missing after the last separator");
    rows.push_back({number, words_in(line, number)});
  }
  return rows;
}

std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase_if(digits, [](unsigned char letter) { return std::isdigit(letter) == 0; });
  digits.erase(0, digits.find_first_not_of('0'));
  return digits.erase(digits.find_last_not_of('0') + 1);
}

// numpy.savetxt writes integers as `1.000000e+00` unless it is told otherwise.
void store_word(std::string_view word, Scalar scalar, char *to) {
  const Value value{.text = std::string(word)};
  if (scalar.kind == Scalar::Kind::Float || word.find_first_of(".eE") == std::string_view::npos ||
      word.find_first_of("xX") != std::string_view::npos)
    return store_written(value, scalar, to);
  const double number = parse_real(value);
  if (!convert({Scalar::Kind::Float, 8}, reinterpret_cast<const char *>(&number), scalar, to))
    throw LineError(fmt::format("{} does not fit {}", word, scalar_name(scalar)), {});
  if (significant_digits(word) != significant_digits(show_number(scalar, to)))
    throw LineError(fmt::format("{} would be rounded; write it as a whole number, without a point "
                                "or an exponent",
                                word),
                    {});
}

// Only the length of the rows can tell whether the file gives the fourth lane of a 3-vector.
std::vector<Slot> slots_in(const std::vector<Row> &rows, Types types, const Type &type) {
  std::vector<Slot> all = slots_of(types, type);
  if (all.empty())
    throw std::runtime_error(fmt::format("is text, which cannot give values of {}", type.name));
  if (rows.empty() || std::ranges::none_of(all, &Slot::is_spare))
    return all;
  std::vector<Slot> used = slots_for(all, rows[0].words.size());
  for (const Row &row : rows)
    if (row.words.size() != used.size() || used.empty())
      fail_at(row.line, fmt::format("{} numbers are not one {}; give one to a line",
                                    row.words.size(), type.name));
  return used;
}

} // namespace

std::string decode_text(std::string_view text, Types types, const Type &type) {
  const std::string plain = with_plain_blanks(text);
  const std::vector<Row> rows = rows_in(plain);
  const std::vector<Slot> slots = slots_in(rows, types, type);
  std::string bytes;
  std::size_t count = 0;
  for (const Row &row : rows)
    for (const std::string_view word : row.words) {
      const Slot &slot = slots[count % slots.size()];
      if (count++ % slots.size() == 0)
        bytes.append(type.size, '\0');
      try {
        store_word(word, slot.scalar, &bytes[bytes.size() - type.size + slot.offset]);
      } catch (const LineError &error) {
        fail_at(row.line, error.what());
      }
    }
  if (count % slots.size() != 0)
    throw std::runtime_error(
        fmt::format("has {} numbers, and each {} takes {}", count, type.name, slots.size()));
  return bytes;
}

} // namespace kcheck

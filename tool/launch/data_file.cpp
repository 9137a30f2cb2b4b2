#include "tool/launch/data_file.h"

#include "runtime/common/support/directive.h"
#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "tool/launch/npy.h"
#include "tool/launch/numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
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
  if (rows.empty() || std::ranges::none_of(all, &Slot::is_padding))
    return all;
  std::vector<Slot> used = slots_for(all, rows[0].words.size());
  for (const Row &row : rows)
    if (row.words.size() != used.size() || used.empty())
      fail_at(row.line, fmt::format("{} numbers are not one {}; give one to a line",
                                    row.words.size(), type.name));
  return used;
}

// Reads numbers as numpy.savetxt, a spreadsheet or a JSON array has them. They fill the scalars of
// one element after another, and a struct's fields in their order.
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

[[noreturn]] void refuse(std::string_view why) {
  throw std::runtime_error(fmt::format("{}; to pass its bytes as they are, name it .raw", why));
}

// Empty for a file that has no such signature.
std::string_view container_format(std::string_view bytes) {
  constexpr auto signatures = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"PK\x03\x04", "ZIP (.npz)"},
      {"\x1f\x8b\x08\x08", "gzip"},
      {{"\x1f\x8b\x08\x00", 4}, "gzip"},
      {"\x89PNG", "PNG"},
      {"\x89HDF", "HDF5"},
      {"MATLAB ", "MATLAB"},
  });
  for (const auto &[signature, format] : signatures)
    if (bytes.starts_with(signature))
      return format;
  return {};
}

bool is_text_byte(unsigned char byte) { return std::iscntrl(byte) == 0 || std::isspace(byte) != 0; }

bool has_separator(std::string_view text) {
  return text.find_first_of(",; \t\r\n") != std::string_view::npos;
}

// A few raw numbers can consist of printable bytes, so that alone does not make a file text.
bool looks_like_a_table(std::string_view bytes) {
  constexpr std::size_t shortest_with_words = 12;
  bytes = without_byte_order_mark(bytes);
  const auto has = [&](std::string_view set) {
    return bytes.find_first_of(set) != std::string_view::npos;
  };
  if (!std::ranges::all_of(bytes, is_text_byte) || !has("0123456789"))
    return false;
  if (bytes.find_first_not_of("0123456789+-.eE,;[] \t\r\n") == std::string_view::npos)
    return has_separator(bytes);
  const std::size_t outside_ascii =
      std::ranges::count_if(bytes, [](unsigned char byte) { return byte > 127; });
  return bytes.size() >= shortest_with_words && has(",;\r\n ") && outside_ascii * 4 < bytes.size();
}

bool has_only_numbers(std::string_view text) {
  const Type wide{Type::Kind::Scalar, "double", 8, {Scalar::Kind::Float, 8}};
  try {
    return std::ranges::all_of(text, is_text_byte) && !decode_text(text, {}, wide).empty();
  } catch (const std::runtime_error &) {
    return false;
  }
}

// The first line may be a heading, in any script.
bool has_rows_of_numbers(std::string_view text) {
  const std::size_t second_line = std::min(text.find_first_of("\r\n"), text.size());
  return has_separator(text) && std::ranges::all_of(text, is_text_byte) &&
         (has_only_numbers(text.substr(second_line)) || has_only_numbers(text));
}

bool is_lines_of_ascii(std::string_view bytes) {
  return bytes.ends_with('\n') &&
         std::ranges::all_of(without_byte_order_mark(bytes),
                             [](unsigned char byte) { return byte < 128 && is_text_byte(byte); });
}

// Without a mark it is the same as an array of small shorts, so only numbers give it away.
bool is_utf16(std::string_view bytes, bool is_little) {
  const bool has_mark = bytes.starts_with(is_little ? "\xff\xfe" : "\xfe\xff");
  std::string narrow;
  bool has_wide_letter = false;
  for (std::size_t at = has_mark ? 2 : 0; at + 1 < bytes.size(); at += 2) {
    const bool is_wide = bytes[at + (is_little ? 1 : 0)] != 0;
    narrow += is_wide ? '?' : bytes[at + (is_little ? 0 : 1)];
    has_wide_letter |= is_wide;
    if (!is_text_byte(narrow.back()) || (is_wide && !has_mark))
      return false;
  }
  return (has_mark && !has_wide_letter && narrow.size() > 1) || has_rows_of_numbers(narrow);
}

} // namespace

std::string decode_data(std::string_view name, std::string bytes, Types types, const Type &type) {
  if (has_extension(name, {".raw"}))
    return bytes;
  if (is_npy(bytes) || has_extension(name, {".npy"}))
    return decode_npy(bytes, types, type);

  // A kernel that takes bytes may well be one that reads text or unpacks an archive.
  const Element element = element_of(types, type);
  const bool takes_bytes = element.is_opaque ? element.size() == 1 : element.scalar.size == 1;
  if (const std::string_view format = container_format(bytes);
      !format.empty() && (!takes_bytes || has_extension(name, {".npz"})))
    refuse(
        fmt::format("is a {} file, which kcheck does not unpack; save one array as .npy", format));
  const bool is_named_text = has_extension(name, {".csv", ".tsv"}) ||
                             (!takes_bytes && has_extension(name, {".txt", ".json"}));
  const bool is_named_binary = has_extension(name, {".bin"});
  const bool has_mark = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  if ((is_named_text || !takes_bytes) && (has_mark || !is_named_binary) &&
      (is_utf16(bytes, true) || is_utf16(bytes, false)))
    refuse("is text in UTF-16; save it as UTF-8");

  constexpr std::string_view in_doubt =
      "looks like numbers written as text; to have them read, name it .csv";
  if (takes_bytes && !is_named_text) {
    if (!is_named_binary && has_separator(bytes) && has_only_numbers(bytes))
      refuse(in_doubt);
    return bytes;
  }
  if (is_named_binary) {
    if (looks_like_a_table(bytes))
      refuse(in_doubt);
    return bytes;
  }
  if (!is_named_text && !looks_like_a_table(bytes) && !is_lines_of_ascii(bytes) &&
      !has_rows_of_numbers(bytes)) {
    if (has_only_numbers(bytes))
      refuse(in_doubt);
    return bytes;
  }
  try {
    return decode_text(bytes, types, type);
  } catch (const std::runtime_error &error) {
    refuse(error.what());
  }
}

} // namespace kcheck

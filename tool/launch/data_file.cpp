#include "tool/launch/data_file.h"

#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "tool/launch/npy.h"
#include "tool/launch/text_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace kcheck {
namespace {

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
    return has(",; \t\r\n");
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

bool has_separator(std::string_view text) {
  return text.find_first_of(",; \t\r\n") != std::string_view::npos;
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

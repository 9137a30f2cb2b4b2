#include "tool/launch/data_file.h"

#include "runtime/support/source_text.h"
#include "runtime/support/strings.h"
#include "tool/launch/file_names.h"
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

bool is_utf16(std::string_view bytes) {
  const bool is_little = bytes.starts_with("\xff\xfe");
  if (bytes.size() < 6 || (!is_little && !bytes.starts_with("\xfe\xff")))
    return false;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2)
    if (bytes[at + (is_little ? 1 : 0)] != 0 || !is_text_byte(bytes[at + (is_little ? 0 : 1)]))
      return false;
  return true;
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
    return has(",; \t\r\n");
  const std::size_t outside_ascii =
      std::ranges::count_if(bytes, [](unsigned char byte) { return byte > 127; });
  return bytes.size() >= shortest_with_words && has(",;\r\n ") && outside_ascii * 4 < bytes.size();
}

bool has_only_numbers(std::string_view text) {
  const Type wide{Type::Kind::Scalar, "double", 8, {Scalar::Kind::Float, 8}};
  try {
    return !decode_text(text, {}, wide).empty();
  } catch (const std::runtime_error &) {
    return false;
  }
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
  if ((is_named_text || !takes_bytes) && is_utf16(bytes))
    refuse("is text in UTF-16; save it as UTF-8");

  if (!is_named_text) {
    const bool is_named_binary = has_extension(name, {".bin"});
    if (!looks_like_a_table(bytes) ||
        (takes_bytes && (is_named_binary || !has_only_numbers(bytes))))
      return bytes;
    if (takes_bytes || is_named_binary)
      refuse("looks like numbers written as text; to have them read, name it .csv");
  }
  try {
    return decode_text(bytes, types, type);
  } catch (const std::runtime_error &error) {
    refuse(error.what());
  }
}

} // namespace kcheck

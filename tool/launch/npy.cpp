#include "tool/launch/npy.h"

#include "runtime/support/strings.h"
#include "tool/launch/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace kcheck {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct Array {
  std::string_view descr; // Empty for a structured type.
  std::vector<std::uint64_t> shape;
  std::string_view data;
};

[[noreturn]] void fail_damaged() { throw std::runtime_error("is damaged or cut short"); }

// The header is a Python dictionary; this is its text from the key's value on.
std::string_view entry(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.rfind(fmt::format("'{}':", key)));
  if (colon == std::string_view::npos)
    fail_damaged();
  return trim(header.substr(colon + 1));
}

std::vector<std::uint64_t> parse_shape(std::string_view text) {
  std::vector<std::uint64_t> shape;
  for (const std::string_view part : split(text.substr(0, text.find(')')), "(, L"))
    if (std::from_chars(part.begin(), part.end(), shape.emplace_back()).ec != std::errc())
      fail_damaged();
  return shape;
}

Array parse_file(std::string_view file) {
  if (!file.starts_with(magic))
    throw std::runtime_error("is not in NumPy's .npy format");
  constexpr std::size_t length_at = 8;
  if (file.size() < length_at + 4)
    fail_damaged();
  const std::size_t length_bytes = file[magic.size()] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &file[length_at], length_bytes);
  file.remove_prefix(length_at + length_bytes);
  if (length > file.size())
    fail_damaged();

  const std::string_view header = file.substr(0, length);
  const std::string_view descr = entry(header, "descr");
  Array array{.shape = parse_shape(entry(header, "shape")), .data = file.substr(length)};
  if (descr.starts_with('\''))
    array.descr = descr.substr(1, descr.find('\'', 1) - 1);
  if (entry(header, "fortran_order").starts_with("True"))
    throw std::runtime_error("is in column-major order; save numpy.ascontiguousarray of it");
  if (array.descr.ends_with('O'))
    throw std::runtime_error("holds Python objects, not numbers");
  return array;
}

struct Storage {
  Scalar scalar;
  unsigned parts = 1; // 2 for complex numbers.
};

std::optional<Storage> storage_of(std::string_view descr) {
  using enum Scalar::Kind;
  constexpr auto known = std::to_array<std::pair<std::string_view, Storage>>({
      {"b1", {{Unsigned, 1}}},
      {"u1", {{Unsigned, 1}}},
      {"u2", {{Unsigned, 2}}},
      {"u4", {{Unsigned, 4}}},
      {"u8", {{Unsigned, 8}}},
      {"i1", {{Signed, 1}}},
      {"i2", {{Signed, 2}}},
      {"i4", {{Signed, 4}}},
      {"i8", {{Signed, 8}}},
      {"f2", {{Float, 2}}},
      {"f4", {{Float, 4}}},
      {"f8", {{Float, 8}}},
      {"c8", {{Float, 4}, 2}},
      {"c16", {{Float, 8}, 2}},
  });
  for (const auto &[name, storage] : known)
    if (!descr.empty() && descr.substr(1) == name)
      return storage;
  return std::nullopt;
}

void check_length(const Array &array, Storage storage) {
  std::uint64_t bytes = std::uint64_t{storage.scalar.size} * storage.parts;
  for (const std::uint64_t extent : array.shape)
    if (__builtin_mul_overflow(bytes, extent, &bytes))
      fail_damaged();
  if (bytes != array.data.size())
    fail_damaged();
}

std::string convert_all(const Array &array, Scalar from, const Element &element) {
  const Scalar to = element.scalar;
  const bool pads = element.is_padded && !array.shape.empty() && array.shape.back() == 3;
  const std::size_t count = array.data.size() / from.size;
  std::string bytes((pads ? count / 3 * 4 : count) * to.size, '\0');
  for (std::size_t index = 0; index < count; ++index) {
    std::array<char, 8> number{};
    array.data.copy(number.data(), from.size, index * from.size);
    if (array.descr.starts_with('>'))
      std::ranges::reverse(std::span(number).first(from.size));
    char *place = &bytes[(pads ? index + (index / 3) : index) * to.size];
    if (from.kind == to.kind && from.size == to.size)
      std::memcpy(place, number.data(), to.size);
    else if (!convert(from, number.data(), to, place))
      throw std::runtime_error(fmt::format("holds {} at index {}, which does not fit {}",
                                           show_number(from, number.data()), index,
                                           scalar_name(to)));
  }
  return bytes;
}

} // namespace

std::string decode_npy(std::string_view file, const Element &element) {
  const Array array = parse_file(file);
  const std::optional<Storage> storage = storage_of(array.descr);
  if (storage)
    check_length(array, *storage);
  if (element.is_opaque)
    return std::string(array.data);
  if (!storage)
    throw std::runtime_error(fmt::format("holds {}, not numbers that convert to {}",
                                         array.descr.empty() ? "records" : array.descr,
                                         scalar_name(element.scalar)));
  return convert_all(array, storage->scalar, element);
}

std::string encode_npy(Scalar scalar, std::span<const std::uint64_t> shape, std::string_view data) {
  using enum Scalar::Kind;
  const char letter = scalar.kind == Float ? 'f' : scalar.kind == Signed ? 'i' : 'u';
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                   letter, scalar.size, fmt::join(shape, ", "));
  constexpr std::size_t preamble = 10;
  constexpr std::size_t alignment = 64;
  header.append(alignment - 1 - ((preamble + header.size()) % alignment), ' ');
  header += '\n';
  std::string file(magic);
  file += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return file.append(header).append(data);
}

} // namespace kcheck

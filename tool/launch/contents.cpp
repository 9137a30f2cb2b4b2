#include "tool/launch/contents.h"

#include "runtime/common/support/files.h"
#include "tool/launch/data_file.h"
#include "tool/launch/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace kcheck {
namespace {

// The top 24 bits of SplitMix64's output number `index`, from 0, as a fraction.
double uniform(std::uint64_t index) {
  std::uint64_t z = (index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>((z ^ (z >> 31)) >> 40) * 0x1p-24;
}

template <typename Formula>
Contents computed(std::uint64_t size, Scalar scalar, Formula formula) {
  return {size, [=] {
            std::string bytes(size, '\0');
            for (std::uint64_t index = 0; index < size / scalar.size; ++index)
              store_computed(formula(index), scalar, &bytes[index * scalar.size]);
            return bytes;
          }};
}

Contents repeated(std::uint64_t size, std::string pattern) {
  return {size, [size, pattern = std::move(pattern)] { return repeat_to_size(pattern, size); }};
}

Contents exactly(std::string bytes) {
  const std::uint64_t size = bytes.size();
  return repeated(size, std::move(bytes));
}

std::string encode_scalar(Scalar scalar, const Value &value) {
  std::string bytes(scalar.size, '\0');
  store_written(value, scalar, bytes.data());
  return bytes;
}

bool is_list(const Value &value) { return value.kind == Value::Kind::List; }

} // namespace

std::string repeat_to_size(std::string bytes, std::uint64_t size) {
  bytes.reserve(size);
  while (bytes.size() < size)
    bytes.append(bytes, 0, size - bytes.size());
  return bytes;
}

ContentsReader::ContentsReader(Types types, std::filesystem::path folder, std::uint64_t largest)
    : types_(types), folder_(std::move(folder)), largest_(largest) {}

Contents ContentsReader::buffer(const Type &type, const Value &value) {
  if (value.kind == Value::Kind::List)
    return listed(type, value);
  if (value.kind == Value::Kind::File)
    return loaded(type, value);
  return sized(type, parse_whole({.text = value.text, .span = value.span}), value);
}

Contents ContentsReader::sized(const Type &type, std::uint64_t count, const Value &value) {
  const std::uint64_t element_size = element_of(types_, type).size();
  check_size(count, element_size, value.span);
  const std::uint64_t size = count * element_size;
  if (!value.contents)
    return repeated(size, std::string(1, '\0'));
  const Value &fill = *value.contents;
  if (fill.kind != Value::Kind::List && fill.kind != Value::Kind::File)
    return generated(type, size, fill);
  Contents given = is_list(fill) ? listed(type, fill) : loaded(type, fill);
  if (given.size != size)
    throw LineError(fmt::format("these contents are {} bytes, but {} × {} is {}", given.size, count,
                                type.name, size),
                    fill.span);
  return given;
}

Contents ContentsReader::generated(const Type &type, std::uint64_t size, const Value &fill) {
  const Scalar scalar = element_of(types_, type).scalar;
  const bool is_named = fill.kind == Value::Kind::Word || fill.kind == Value::Kind::Call;
  const auto is = [&](std::string_view name, std::size_t fewest, std::size_t most) {
    return is_named && fill.text == name && fill.items.size() >= fewest &&
           fill.items.size() <= most;
  };
  const auto factor = [&] { return fill.items.empty() ? 1 : parse_real(fill.items[0]); };

  if (is("uninit", 0, 0))
    return {size, nullptr};
  if (is("zero", 0, 0))
    return repeated(size, std::string(1, '\0'));
  if (is("fill", 1, 1))
    return repeated(size, is_list(fill.items[0]) ? encode_value(types_, type, fill.items[0])
                                                 : encode_scalar(scalar, fill.items[0]));
  if (is("iota", 0, 1))
    return computed(size, scalar, [step = factor()](std::uint64_t index) {
      return static_cast<double>(index) * step;
    });
  if (is("rand", 0, 1))
    return computed(size, scalar,
                    [most = factor(), first = std::exchange(drawn_, drawn_ + (size / scalar.size))](
                        std::uint64_t index) { return uniform(first + index) * most; });
  throw LineError("expected iota, iota(STEP), fill(V), rand, rand(MAX) or uninit", fill.span);
}

Contents ContentsReader::listed(const Type &type, const Value &list) const {
  const Element element = element_of(types_, type);
  const auto is_named = [](const Value &item) { return !item.field.text.empty(); };
  if (std::ranges::any_of(list.items, is_named))
    return exactly(encode_value(types_, type, list));

  const bool by_element = std::ranges::any_of(list.items, is_list);
  check_size(list.items.size(), by_element ? element.size() : element.scalar.size, list.span);
  if (!by_element && element.is_opaque && list.items.size() % element.size() != 0)
    throw LineError(fmt::format("bare numbers are bytes here, and {} takes {}; to give its fields, "
                                "put each element in braces of its own",
                                type.name, element.size()),
                    list.span);
  std::string bytes;
  for (const Value &item : list.items)
    bytes += by_element ? encode_value(types_, type, item) : encode_scalar(element.scalar, item);
  return exactly(std::move(bytes));
}

Contents ContentsReader::loaded(const Type &type, const Value &file) const {
  const std::filesystem::path path = folder_ / file.text;
  const Element element = element_of(types_, type);
  std::error_code error;
  const std::uint64_t file_size = std::filesystem::file_size(path, error);
  if (error)
    throw LineError(fmt::format("cannot read '{}': {}", path.string(), error.message()), file.span);
  if (file_size > largest_)
    check_size(file_size, 1, file.span);

  std::string bytes;
  try {
    bytes = decode_data(file.text, read_file(path), types_, type);
  } catch (const std::system_error &failure) {
    throw LineError(failure.what(), file.span);
  } catch (const std::runtime_error &failure) {
    throw LineError(fmt::format("'{}' {}", path.string(), failure.what()), file.span);
  }
  if (bytes.size() % element.size() != 0)
    throw LineError(fmt::format("'{}' gives {} bytes, which is no whole number of {} ({} bytes)",
                                path.string(), bytes.size(), type.name, element.size()),
                    file.span);
  check_size(bytes.size(), 1, file.span);
  return exactly(std::move(bytes));
}

void ContentsReader::check_size(std::uint64_t count, std::uint64_t element_size, Span span) const {
  if (count == 0)
    throw LineError("OpenCL has no empty buffers; give at least one element, or null", span);
  if (count > largest_ / element_size)
    throw LineError(fmt::format("{} × {} bytes is more than the device's largest buffer, {} bytes",
                                count, element_size, largest_),
                    span);
}

} // namespace kcheck

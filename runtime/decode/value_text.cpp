#include "runtime/decode/value_text.h"

#include "runtime/common/model/scalars.h"
#include "runtime/device/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace kcheck {
namespace {

constexpr unsigned most_numbers = 200;
constexpr unsigned shortest_fold = 10;

class ValueWriter {
public:
  ValueWriter(const Manifest &manifest, std::span<const std::optional<std::byte>> bytes,
              const ScalarWriter &write_scalar, bool folds_runs)
      : manifest_(manifest), bytes_(bytes), write_scalar_(write_scalar), folds_runs_(folds_runs) {}

  std::string text(unsigned index, std::uint64_t offset) {
    const Type &type = manifest_.types.at(index);
    switch (type.kind) {
    case Type::Kind::Scalar:
      return number(type, offset);
    case Type::Kind::Vector:
      return '(' +
             list(type.count,
                  [&](std::uint64_t lane) {
                    return number(type, offset + lane * type.scalar.size);
                  }) +
             ')';
    case Type::Kind::Array: {
      const unsigned element = type.fields.at(0).type;
      const std::uint64_t size = manifest_.types.at(element).size;
      return '{' +
             list(size == 0 ? 0 : type.count,
                  [&](std::uint64_t &at) {
                    const std::uint64_t start = offset + at * size;
                    const std::uint64_t run = run_at(start, size, type.count - at);
                    if (run < shortest_fold)
                      return text(element, start);
                    at += run - 1;
                    return fmt::format("{} <repeats {} times>", text(element, start), run);
                  }) +
             '}';
    }
    case Type::Kind::Struct:
    case Type::Kind::Union:
      return '{' +
             list(type.fields.size(),
                  [&](std::uint64_t at) {
                    const Field &field = type.fields[at];
                    return (field.name.empty() ? "" : field.name + " = ") +
                           text(field.type, offset + field.offset);
                  }) +
             '}';
    default:
      return fmt::format("<{}>", type.name);
    }
  }

private:
  [[nodiscard]] std::uint64_t run_at(std::uint64_t start, std::uint64_t size,
                                     std::uint64_t most) const {
    std::uint64_t run = 1;
    while (
        folds_runs_ && run < most && start + (run + 1) * size <= bytes_.size() &&
        std::ranges::equal(bytes_.subspan(start, size), bytes_.subspan(start + run * size, size)))
      ++run;
    return run;
  }

  // `element` may move its index past those that it has covered too.
  std::string list(std::uint64_t count,
                   const std::function<std::string(std::uint64_t &)> &element) {
    std::string joined;
    for (std::uint64_t at = 0; at < count; ++at) {
      joined += at == 0 ? "" : ", ";
      if (numbers_ >= most_numbers)
        return joined + "...";
      joined += element(at);
    }
    return joined;
  }

  std::string number(const Type &type, std::uint64_t offset) {
    ++numbers_;
    const unsigned size = type.scalar.size;
    if (size == 0 || size > sizeof(std::uint64_t))
      return fmt::format("<{}>", type.name);
    std::uint64_t bits = 0;
    for (unsigned at = 0; at < size; ++at) {
      const auto byte = offset + at < bytes_.size() ? bytes_[offset + at] : std::nullopt;
      if (!byte)
        return "<unknown>";
      bits |= std::to_integer<std::uint64_t>(*byte) << 8 * at;
    }
    if (const auto chosen = write_scalar_ ? write_scalar_(type, bits) : std::nullopt)
      return *chosen;
    const unsigned spare = 64 - 8 * size;
    switch (type.scalar.kind) {
    case Scalar::Kind::Signed:
      return std::to_string(static_cast<std::int64_t>(bits << spare) >> spare);
    case Scalar::Kind::Unsigned:
      return type.name == "bool" ? (bits != 0 ? "true" : "false") : std::to_string(bits);
    case Scalar::Kind::Pointer:
      return bits == 0 ? "null" : fmt::format("{:#x}", bits);
    case Scalar::Kind::Float:
      break;
    }
    return size == 8   ? fmt::format("{}", std::bit_cast<double>(bits))
           : size == 4 ? fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)))
                       : fmt::format("{:.5g}", half_value(static_cast<std::uint16_t>(bits)));
  }

  const Manifest &manifest_;
  std::span<const std::optional<std::byte>> bytes_;
  const ScalarWriter &write_scalar_;
  bool folds_runs_;
  unsigned numbers_ = 0;
};

} // namespace

std::string value_text(const Manifest &manifest, unsigned type,
                       std::span<const std::optional<std::byte>> bytes,
                       const ScalarWriter &write_scalar, bool folds_runs) {
  return ValueWriter(manifest, bytes, write_scalar, folds_runs).text(type, 0);
}

std::string pointer_text(const Manifest &manifest, unsigned object, std::int64_t offset,
                         std::uint64_t element_bytes) {
  if (object == KC_OBJECT_UNSET)
    return "<unset>";
  const bool is_known = object < manifest.objects.size();
  if (!is_known && offset == 0)
    return "null";
  if (!is_known && object != KC_OBJECT_NULL)
    return fmt::format("{:#x}", static_cast<std::uint64_t>(offset));
  const std::string name = is_known ? manifest.objects[object].name : "null";
  const auto step = static_cast<std::int64_t>(element_bytes);
  return step > 0 && offset % step == 0 ? fmt::format("{}{:+}", name, offset / step)
                                        : fmt::format("{}{:+} bytes", name, offset);
}

} // namespace kcheck

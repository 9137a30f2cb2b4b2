#include "runtime/common/os/text.h"
#include "runtime/common/support/strings.h"
#include "runtime/observers/capture/picture.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace kcheck {
namespace {

constexpr std::size_t most_channels = 16;
// A padded launch is wider than its rows, and one that works in tiles is narrower.
constexpr double most_width_ratio = 16;

std::uint64_t count_channels(const Manifest &manifest, const Type &type) {
  if (type.kind == Type::Kind::Scalar || type.kind == Type::Kind::Vector)
    return type.count;
  std::uint64_t count = 0;
  for (const Field &field : type.fields)
    count += count_channels(manifest, manifest.types.at(field.type));
  return type.kind == Type::Kind::Array ? count * type.count : count;
}

void list_channels(const Manifest &manifest, const Type &type, const std::string &name,
                   std::uint64_t offset, std::vector<PictureChannel> &channels) {
  const auto has_room = [&] { return channels.size() < most_channels; };
  if (type.kind == Type::Kind::Scalar && has_room()) {
    channels.push_back({name, offset, type.scalar});
  } else if (type.kind == Type::Kind::Vector) {
    for (unsigned lane = 0; lane < type.count && has_room(); ++lane)
      channels.push_back({type.count <= 4 ? fmt::format("{}.{}", name, "xyzw"[lane])
                                          : fmt::format("{}.s{:x}", name, lane),
                          offset + lane * type.scalar.size, type.scalar});
  } else if (type.kind == Type::Kind::Array) {
    const Type &element = manifest.types.at(type.fields.at(0).type);
    for (unsigned index = 0; index < type.count && has_room(); ++index)
      list_channels(manifest, element, fmt::format("{}[{}]", name, index),
                    offset + index * element.size, channels);
  } else {
    for (const Field &field : type.fields)
      list_channels(manifest, manifest.types.at(field.type),
                    field.name.empty() ? name : name + '.' + field.name, offset + field.offset,
                    channels);
  }
}

bool names_a_width(const std::string &name) {
  return std::ranges::any_of(
      std::array{"w", "nx", "*width*", "*cols", "*columns", "*pitch*", "*stride*"},
      [&](const char *glob) { return os::glob_matches(glob, lower_case(name)); });
}

// Of the integer arguments and the launch's own size, the likeliest to divide `count`; or 0.
std::uint64_t guess_side(const Manifest &manifest, const Kernel &kernel,
                         std::span<const ArgumentMemory> arguments, std::uint64_t count,
                         std::uint64_t launched, bool is_width) {
  std::pair<double, std::uint64_t> best{most_width_ratio, 0};
  const auto consider = [&](std::uint64_t side, bool is_named) {
    const double ratio = static_cast<double>(std::max(side, launched)) /
                         static_cast<double>(std::max<std::uint64_t>(std::min(side, launched), 1));
    if (side > 1 && side < count && count % side == 0 && ratio <= most_width_ratio)
      best = std::min(best, {is_named ? -1 / ratio : ratio, side});
  };
  consider(launched, false);
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    const Parameter &parameter = kernel.parameters[index];
    if (parameter.kind != Parameter::Kind::Value)
      continue;
    const Type &type = manifest.types.at(parameter.type);
    if (type.kind == Type::Kind::Scalar && type.scalar.kind != Scalar::Kind::Float)
      consider(arguments[index].bits, is_width && names_a_width(parameter.name));
  }
  return best.second;
}

} // namespace

PictureShape shape_of_buffer(const Manifest &manifest, const Kernel &kernel, unsigned argument,
                             const LaunchRange &range, std::span<const ArgumentMemory> arguments) {
  const Type &type = manifest.types.at(kernel.parameters.at(argument).type);
  const std::uint64_t bytes = arguments[argument].size;
  PictureShape shape{type.name, type.size, {}, count_channels(manifest, type)};
  list_channels(manifest, type, "", 0, shape.channels);
  if (shape.channels.empty() || type.size == 0 || type.size > bytes)
    shape = {"byte", 1, {{"", 0, {Scalar::Kind::Unsigned, 1}}}, 1};
  shape.elements = bytes / shape.element_bytes;

  const Triple &global = range.global;
  if (global[1] * global[2] == 1)
    return shape;
  shape.width = guess_side(manifest, kernel, arguments, shape.elements, global[0], true);
  if (const auto side = static_cast<std::uint64_t>(std::sqrt(shape.elements));
      shape.width == 0 && side > 1 && side * side == shape.elements)
    shape.width = side;
  else if (shape.width == 0 && shape.elements >= 2 * global[0])
    shape.width = global[0];
  if (shape.width != 0 && global[2] > 1)
    shape.slice_rows =
        guess_side(manifest, kernel, arguments, shape.elements / shape.width, global[1], false);
  return shape;
}

} // namespace kcheck

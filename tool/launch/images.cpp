#include "tool/launch/images.h"

#include "tool/launch/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace kcheck {
namespace {

using enum Scalar::Kind;

constexpr std::uint64_t longest_side = 1 << 21; // So that three of them multiply in 64 bits.

struct ImageType {
  std::string_view name;
  cl_mem_object_type code;
  unsigned rank;
};
// The plain types come first, by rank.
constexpr auto image_types = std::to_array<ImageType>({
    {"image1d_t", CL_MEM_OBJECT_IMAGE1D, 1},
    {"image2d_t", CL_MEM_OBJECT_IMAGE2D, 2},
    {"image3d_t", CL_MEM_OBJECT_IMAGE3D, 3},
    {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER, 1},
    {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY, 2},
    {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY, 3},
    {"image2d_depth_t", CL_MEM_OBJECT_IMAGE2D, 2},
    {"image2d_array_depth_t", CL_MEM_OBJECT_IMAGE2D_ARRAY, 3},
});

struct Order {
  std::string_view name;
  cl_channel_order code;
  unsigned channels;
};
constexpr auto orders = std::to_array<Order>({
    {"r", CL_R, 1},
    {"a", CL_A, 1},
    {"rg", CL_RG, 2},
    {"rgba", CL_RGBA, 4},
    {"bgra", CL_BGRA, 4},
    {"argb", CL_ARGB, 4},
    {"intensity", CL_INTENSITY, 1},
    {"luminance", CL_LUMINANCE, 1},
    {"depth", CL_DEPTH, 1},
});

struct Channel {
  std::string_view name;
  cl_channel_type code;
  Scalar scalar;
};
constexpr auto channels = std::to_array<Channel>({
    {"float", CL_FLOAT, {Float, 4}},
    {"half", CL_HALF_FLOAT, {Float, 2}},
    {"char", CL_SIGNED_INT8, {Signed, 1}},
    {"uchar", CL_UNSIGNED_INT8, {Unsigned, 1}},
    {"short", CL_SIGNED_INT16, {Signed, 2}},
    {"ushort", CL_UNSIGNED_INT16, {Unsigned, 2}},
    {"int", CL_SIGNED_INT32, {Signed, 4}},
    {"uint", CL_UNSIGNED_INT32, {Unsigned, 4}},
    {"unorm8", CL_UNORM_INT8, {Unsigned, 1}},
    {"snorm8", CL_SNORM_INT8, {Signed, 1}},
    {"unorm16", CL_UNORM_INT16, {Unsigned, 2}},
    {"snorm16", CL_SNORM_INT16, {Signed, 2}},
});

struct Addressing {
  std::string_view name;
  cl_addressing_mode code;
};
constexpr auto addressings = std::to_array<Addressing>({
    {"none", CL_ADDRESS_NONE},
    {"clamp", CL_ADDRESS_CLAMP},
    {"clamp_to_edge", CL_ADDRESS_CLAMP_TO_EDGE},
    {"repeat", CL_ADDRESS_REPEAT},
    {"mirrored_repeat", CL_ADDRESS_MIRRORED_REPEAT},
});

template <typename Row, std::size_t Count>
const Row *find_row(const std::array<Row, Count> &table, std::string_view name) {
  const auto row = std::ranges::find(table, name, &Row::name);
  return row == table.end() ? nullptr : &*row;
}

template <typename Row, std::size_t Count>
std::string names_in(const std::array<Row, Count> &table) {
  return fmt::to_string(fmt::join(std::views::transform(table, &Row::name), ", "));
}

const ImageType *find_image_type(std::string_view name) {
  return find_row(image_types, name.substr(name.rfind(' ') + 1)); // After any access qualifier.
}

std::uint64_t parse_side(const Value &item) {
  if (item.text.empty() || std::isdigit(static_cast<unsigned char>(item.text[0])) == 0)
    throw LineError(fmt::format("expected a size, a channel order ({}) or a channel type ({})",
                                names_in(orders), names_in(channels)),
                    item.span);
  const std::uint64_t side = parse_whole(item);
  if (side == 0 || side > longest_side)
    throw LineError(fmt::format("an image's sizes are from 1 to {}", longest_side), item.span);
  return side;
}

} // namespace

std::uint64_t ImageShape::pixels() const {
  return std::reduce(extents.begin(), extents.end(), std::uint64_t{1}, std::multiplies());
}

std::optional<unsigned> image_rank(std::string_view type_name) {
  const ImageType *type = find_image_type(type_name);
  return type != nullptr ? std::optional(type->rank) : std::nullopt;
}

ImageShape parse_image(std::string_view type_name, const Value &value) {
  if (value.kind != Value::Kind::Call || value.text != "image")
    throw LineError("expected an image, such as image(64,64,rgba,float):rand", value.span);
  ImageShape shape;
  const bool is_depth = type_name.ends_with("_depth_t");
  const Order *order = find_row(orders, is_depth ? "depth" : "rgba");
  const Channel *channel = find_row(channels, "float");
  for (const Value &item : value.items) {
    if (const Order *named_order = find_row(orders, item.text))
      order = named_order;
    else if (const Channel *named_channel = find_row(channels, item.text))
      channel = named_channel;
    else
      shape.extents.push_back(parse_side(item));
  }

  const ImageType *type = find_image_type(type_name);
  if (type == nullptr)
    type = &image_types.at(std::clamp<std::size_t>(shape.extents.size(), 1, 3) - 1);
  if (shape.extents.size() != type->rank)
    throw LineError(fmt::format("an {} has {} size{}, not {}", type->name, type->rank,
                                type->rank == 1 ? "" : "s", shape.extents.size()),
                    value.span);
  shape.type = type->code;
  shape.format = {order->code, channel->code};
  shape.pixel = {.kind = order->channels == 1 ? Type::Kind::Scalar : Type::Kind::Vector,
                 .name = fmt::format("{} {}", order->name, channel->name),
                 .size = std::uint64_t{order->channels} * channel->scalar.size,
                 .scalar = channel->scalar,
                 .count = order->channels};
  return shape;
}

Sampler parse_sampler(const Value &value) {
  if (value.text != "sampler")
    throw LineError("expected a sampler, such as sampler(clamp_to_edge,nearest)", value.span);
  Sampler sampler;
  for (const Value &item : value.items) {
    if (const Addressing *addressing = find_row(addressings, item.text))
      sampler.addressing = addressing->code;
    else if (item.text == "nearest" || item.text == "linear")
      sampler.filter = item.text == "linear" ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
    else if (item.text == "normalized")
      sampler.normalized = true;
    else
      throw LineError(fmt::format("expected normalized, nearest, linear or an addressing mode ({})",
                                  names_in(addressings)),
                      item.span);
  }
  const bool repeats =
      sampler.addressing == CL_ADDRESS_REPEAT || sampler.addressing == CL_ADDRESS_MIRRORED_REPEAT;
  if (repeats && !sampler.normalized)
    throw LineError("a sampler that repeats has to be normalized too", value.span);
  return sampler;
}

} // namespace kcheck

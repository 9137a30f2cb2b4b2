#include "runtime/observers/capture/picture.h"

#include "runtime/common/model/scalars.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace kcheck {
namespace {

constexpr std::uint64_t most_exact_bytes = 1 << 20;
constexpr std::uint64_t most_plot_cells = 1 << 14;
constexpr std::uint64_t most_cells_times_channels = 1 << 18;

struct Extremes {
  float least = std::numeric_limits<float>::infinity();
  float greatest = -std::numeric_limits<float>::infinity();

  void take(double value) {
    constexpr double largest = std::numeric_limits<float>::max();
    const auto near = static_cast<float>(std::clamp(value, -largest, largest));
    least = std::min(least, near);
    greatest = std::max(greatest, near);
  }
};

std::uint64_t parts(std::uint64_t whole, std::uint64_t part) { return (whole + part - 1) / part; }

// Blocks are square, unless that would leave a thin buffer with too few cells to tell anything.
void choose_blocks(Picture &picture, std::uint64_t width, std::uint64_t rows) {
  constexpr std::uint64_t thin = 32;
  const std::uint64_t most = picture.shape.width == 0
                                 ? most_plot_cells
                                 : most_cells_times_channels / picture.shape.channels.size();
  while (parts(width, picture.block_width) * parts(rows, picture.block_height) > most) {
    picture.block_width *= width > thin * picture.block_width ? 2 : 1;
    picture.block_height *= rows > thin * picture.block_height ? 2 : 1;
  }
}

} // namespace

void fill_picture(Picture &picture, std::span<const char> bytes,
                  std::span<const char> init_shadow) {
  const PictureShape &shape = picture.shape;
  const std::uint64_t width = shape.width != 0 ? shape.width : shape.elements;
  const std::uint64_t rows = parts(shape.elements, width);
  picture.is_exact = bytes.size() <= most_exact_bytes;
  if (!picture.is_exact)
    choose_blocks(picture, width, rows);
  const std::uint64_t across = parts(width, picture.block_width);
  picture.flags.resize(across * parts(rows, picture.block_height) * shape.channels.size());
  std::vector<Extremes> extremes(picture.flags.size());

  const auto take_element = [&](std::uint64_t start, std::uint64_t slot) {
    int any = 0;
    for (const PictureChannel &channel : shape.channels) {
      const std::uint64_t at = start + channel.offset;
      const double value = load_scalar<double>(channel.scalar, &bytes[at]);
      int flags = 0;
      if (!init_shadow.empty() && std::memchr(&init_shadow[at], 0, channel.scalar.size) != nullptr)
        flags = CellIsUnwritten;
      else if (!std::isfinite(value))
        flags = std::isnan(value) ? CellIsNaN : CellIsInfinite;
      else
        extremes[slot].take(value);
      picture.flags[slot] = static_cast<char>(picture.flags[slot] | flags);
      any |= flags;
      ++slot;
    }
    picture.unwritten += (any & CellIsUnwritten) != 0 ? 1 : 0;
    picture.nans += (any & CellIsNaN) != 0 ? 1 : 0;
    picture.infinities += (any & CellIsInfinite) != 0 ? 1 : 0;
  };
  const int shift = std::countr_zero(picture.block_width);
  for (std::uint64_t y = 0, index = 0; y < rows; ++y) {
    const std::uint64_t first_cell = y / picture.block_height * across;
    for (std::uint64_t x = 0; x < width && index < shape.elements; ++x, ++index)
      take_element(index * shape.element_bytes,
                   (first_cell + (x >> shift)) * shape.channels.size());
  }

  if (!picture.is_exact) {
    picture.values.assign(reinterpret_cast<const char *>(extremes.data()),
                          std::span(extremes).size_bytes());
    return;
  }
  picture.values.assign(bytes.begin(), bytes.end());
  // Unwritten memory may hold anything that the process had there before.
  for (std::size_t at = 0; at < init_shadow.size(); ++at)
    picture.values[at] = init_shadow[at] != 0 ? picture.values[at] : '\0';
}

} // namespace kcheck

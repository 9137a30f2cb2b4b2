// A buffer's contents after a launch, cut down to what a page can hold.
#pragma once

#include "runtime/plan/plan.h"

namespace kcheck {

// One number of an element: the element itself, a lane or a member.
struct PictureChannel {
  std::string name; // `.x`, `.mass`, `[2]`; empty for a scalar.
  std::uint64_t offset = 0;
  Scalar scalar;
};

struct PictureShape {
  std::string type;
  std::uint64_t element_bytes = 1;
  std::vector<PictureChannel> channels;
  std::uint64_t all_channels = 0; // Of which only the first are listed.
  std::uint64_t elements = 0;
  std::uint64_t width = 0;      // 0 for a plot.
  std::uint64_t slice_rows = 0; // 0 unless there are three dimensions.
};

// The elements of an argument, and the rows that the launch and its other arguments suggest.
PictureShape shape_of_buffer(const Manifest &manifest, const Kernel &kernel, unsigned argument,
                             const LaunchRange &range, std::span<const ArgumentMemory> arguments);

// Bits of a cell's flags.
enum : std::uint8_t { CellIsUnwritten = 1, CellIsNaN = 2, CellIsInfinite = 4 };

// A cell is one element or, in a large buffer, a block of them. Cells go row by row.
struct Picture {
  std::string name;
  bool is_image = false;
  bool is_written = false; // The kernel may write it.
  PictureShape shape;
  std::string why_missing; // Then there are no cells.
  bool is_exact = true;
  std::uint64_t block_width = 1;
  std::uint64_t block_height = 1;
  // If exact, the buffer's bytes. Else two floats for each channel of each cell: the least and the
  // greatest of its finite, written values.
  std::string values;
  // A byte for each channel of each cell, with the flags of any of its elements.
  std::string flags;
  std::uint64_t unwritten = 0; // Elements with such a channel.
  std::uint64_t nans = 0;
  std::uint64_t infinities = 0;
};

// `init_shadow` has a byte for each of `bytes`, which is 0 if that is unwritten. It may be empty.
void fill_picture(Picture &picture, std::span<const char> bytes, std::span<const char> init_shadow);

} // namespace kcheck

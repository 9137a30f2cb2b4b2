#pragma once

#include <array>
#include <cstdint>
#include <map>

namespace kcheck {

// The bytes of a buffer that one command touches, as slices of rows.
struct Block {
  std::size_t start = 0;
  std::array<std::size_t, 3> extent{0, 1, 1}; // A row's bytes, a slice's rows, the slices.
  std::size_t row_pitch = extent[0];
  std::size_t slice_pitch = row_pitch * extent[1];

  [[nodiscard]] std::size_t bytes() const { return extent[0] * extent[1] * extent[2]; }
  [[nodiscard]] std::size_t end() const {
    return start + (extent[2] - 1) * slice_pitch + (extent[1] - 1) * row_pitch + extent[0];
  }
  [[nodiscard]] bool has_gaps() const { return end() - start != bytes(); }
  // How many separate runs of bytes it has, at most.
  [[nodiscard]] std::size_t runs() const { return has_gaps() ? extent[1] * extent[2] : 1; }
};

// A set of bytes.
class ByteRanges {
public:
  void add(const Block &block);
  // These two take in the block's gaps too.
  void remove_span(const Block &block);
  [[nodiscard]] bool holds_span(const Block &block) const;

  // The end of each range, by its start. No two touch.
  [[nodiscard]] const std::map<std::size_t, std::size_t> &ends() const { return ends_; }

private:
  void add(std::size_t start, std::size_t end);

  std::map<std::size_t, std::size_t> ends_;
};

} // namespace kcheck

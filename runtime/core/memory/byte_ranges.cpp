#include "runtime/core/memory/byte_ranges.h"

#include <algorithm>

namespace kcheck {

void ByteRanges::add(std::size_t start, std::size_t end) {
  auto next = ends_.upper_bound(start);
  if (next != ends_.begin() && std::prev(next)->second >= start)
    start = (--next)->first;
  for (; next != ends_.end() && next->first <= end; next = ends_.erase(next))
    end = std::max(end, next->second);
  ends_.emplace_hint(next, start, end);
}

void ByteRanges::add(const Block &block) {
  if (!block.has_gaps())
    return add(block.start, block.end());
  for (std::size_t slice = 0; slice < block.extent[2]; ++slice)
    for (std::size_t row = 0; row < block.extent[1]; ++row) {
      const std::size_t start = block.start + slice * block.slice_pitch + row * block.row_pitch;
      add(start, start + block.extent[0]);
    }
}

void ByteRanges::remove_span(const Block &block) {
  add(block.start, block.end()); // So that it lies within one range.
  const auto [start, end] = *std::prev(ends_.upper_bound(block.start));
  ends_.erase(start);
  if (start < block.start)
    ends_[start] = block.start;
  if (block.end() < end)
    ends_[block.end()] = end;
}

bool ByteRanges::holds_span(const Block &block) const {
  const auto next = ends_.upper_bound(block.start);
  return next != ends_.begin() && std::prev(next)->second >= block.end();
}

} // namespace kcheck

#include "runtime/decode/fault_map.h"

#include "runtime/device/fault_map.h"

#include <fmt/format.h>

#include <algorithm>

namespace kcheck {
namespace {

void join(Finding &finding, const std::string &map) {
  const auto [entry, is_new] = finding.facts.try_emplace(fault_map_fact, map);
  auto &kept = std::get<std::string>(entry->second);
  if (!is_new)
    std::ranges::transform(kept, map, kept.begin(), std::bit_or<char>());
}

} // namespace

FaultMaps::FaultMaps(const Kernel &kernel, const LaunchRange &range, const kc_launch &header,
                     std::span<const kc_record> slots, std::span<const std::byte> state) {
  if (!kernel.maps_faults)
    return;
  const Triple &global = range.global;
  kc_grid grid{};
  kc_lay_grid(&grid, global[0], global[1], global[2], header.record_slots);
  head_ =
      fmt::format(R"({{"global":[{}],"offset":[{}],"bits":[{},{},{}],"shift":[{},{},{}],"cells":")",
                  fmt::join(global, ","), fmt::join(range.offset, ","), grid.x.bits, grid.y.bits,
                  grid.z.bits, grid.x.shift, grid.y.shift, grid.z.shift);
  const std::size_t bytes = grid.words * sizeof(kc_u32);
  std::size_t at = sizeof(kc_status) + slots.size_bytes() + header.print_words * sizeof(kc_u32);
  for (const kc_record &record : slots) {
    if (record.key != 0 && at + bytes <= state.size())
      by_key_.emplace(record.key, state.subspan(at, bytes));
    at += bytes;
  }
}

void FaultMaps::add_to(Finding &finding, const kc_record &record) const {
  const auto found = by_key_.find(record.key);
  if (found == by_key_.end())
    return;
  std::string map = head_;
  for (const std::byte cells : found->second)
    for (const int shift : {0, 4})
      map += static_cast<char>('0' + (std::to_integer<int>(cells) >> shift & 15));
  join(finding, map + "\"}");
}

void join_fault_maps(Finding &into, const Finding &other) {
  if (const auto found = other.facts.find(fault_map_fact); found != other.facts.end())
    join(into, std::get<std::string>(found->second));
}

} // namespace kcheck

#include "runtime/proof/footprints.h"

#include <algorithm>

namespace kcheck::proof {
namespace {

constexpr std::int64_t steps_per_stretch = 16;

// Sorts and joins them. Returns whether any overlapped.
bool join(Stretches &stretches) {
  std::ranges::sort(stretches, {}, &Stretch::begin);
  Stretches joined;
  bool overlap = false;
  for (const Stretch &next : stretches) {
    overlap |= !joined.empty() && next.begin < joined.back().end;
    if (joined.empty() || next.begin > joined.back().end)
      joined.push_back(next);
    else
      joined.back().end = std::max(joined.back().end, next.end);
  }
  stretches = std::move(joined);
  return overlap;
}

// Makes one group's stretches those of its whole box. Returns whether any groups overlap.
bool spread(Case &launch, Stretches &stretches, const Footprint &footprint) {
  std::array<std::size_t, 3> order{0, 1, 2};
  std::ranges::sort(order, {}, [&](std::size_t d) { return std::abs(footprint.steps[d]); });
  bool overlap = false;
  for (const std::size_t d : order) {
    const std::int64_t count = footprint.box.count[d];
    const std::int64_t step = std::abs(footprint.steps[d]);
    const std::int64_t back = std::min<std::int64_t>(footprint.steps[d], 0) * (count - 1);
    Stretches all;
    for (const Stretch &one : stretches) {
      const std::int64_t length = one.end - one.begin;
      overlap |= count > 1 && length > step;
      const std::int64_t copies = length >= step ? 1 : count;
      launch.spend(copies * steps_per_stretch);
      for (std::int64_t h = 0; h < copies; ++h)
        all.push_back({one.begin + back + h * step, one.end + back + (h + count - copies) * step});
    }
    overlap |= join(all);
    stretches = std::move(all);
  }
  return overlap;
}

bool lies_within(const Stretch &stretch, const Stretches &joined) {
  const auto after = std::ranges::upper_bound(joined, stretch.begin, {}, &Stretch::begin);
  return after != joined.begin() && stretch.end <= std::prev(after)->end;
}

} // namespace

void Footprint::add(Stretch stretch, bool is_write) {
  Stretches &stretches = is_write ? writes : reads;
  if (!stretches.empty() && stretches.back().begin <= stretch.begin &&
      stretch.begin <= stretches.back().end) {
    stretches.back().end = std::max(stretches.back().end, stretch.end);
    return;
  }
  stretches.push_back(stretch);
}

std::optional<Stretches> written_apart(Case &launch, std::vector<Footprint> footprints) {
  Stretches writes;
  Stretches reads;
  for (Footprint &footprint : footprints) {
    join(footprint.writes);
    // The access table has checked these against the group's own writes, which no other overlaps.
    std::erase_if(footprint.reads,
                  [&](const Stretch &read) { return lies_within(read, footprint.writes); });
    join(footprint.reads);
    if (spread(launch, footprint.writes, footprint))
      return std::nullopt;
    spread(launch, footprint.reads, footprint);
    writes.insert(writes.end(), footprint.writes.begin(), footprint.writes.end());
    reads.insert(reads.end(), footprint.reads.begin(), footprint.reads.end());
  }
  join(reads);
  if (join(writes))
    return std::nullopt;
  reads.insert(reads.end(), writes.begin(), writes.end());
  return join(reads) ? std::nullopt : std::optional(writes);
}

} // namespace kcheck::proof

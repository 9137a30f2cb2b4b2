#include "runtime/proof/access_table.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kcheck::proof {
namespace {

constexpr std::uint32_t several = UINT32_MAX;
// An access that could be anywhere in more cells than this is not worth following.
constexpr std::int64_t most_cells = 4096;
// These keep the memory that a proof takes in proportion to its steps.
constexpr std::int64_t steps_per_page = 256;
constexpr std::int64_t steps_per_access = 8;

} // namespace

bool AccessTable::allows(const IrAccess &access, const Value &at) const {
  if (!at.object)
    return false;
  const Extent &extent = launch_.extents[*at.object];
  const Value range = arithmetic_.flat(at);
  const std::int64_t offsets = at.low | at.steps[0] | at.steps[1] | at.steps[2] | at.per_round;
  return range.low >= 0 && range.high + access.bytes <= extent.size &&
         extent.is_aligned_for(access) &&
         (access.alignment == 1 || (at.is_exact() && offsets % access.alignment == 0)) &&
         !(extent.forbids_reads && access.reads) && !(extent.forbids_writes && access.writes);
}

bool AccessTable::follows_races_on(const Extent &extent) const {
  return extent.region && !extent.is_aside && launch_.regions[*extent.region].is_followed;
}

bool AccessTable::follows(unsigned object) const {
  const Extent &extent = launch_.extents[object];
  return follows_races_on(extent) ||
         (extent.tests_local_init && launch_.proof.proven.written[object]);
}

void AccessTable::note_reach(const IrAccess &access, const Value &at) {
  if (!at.object)
    return;
  const Value range = arithmetic_.flat(at);
  Reach &reach = launch_.proof.reaches[*at.object];
  reach.begin = std::min(reach.begin, std::max<std::int64_t>(range.low, 0));
  reach.end =
      std::max(reach.end, std::min(range.high + access.bytes, launch_.extents[*at.object].size));
}

void AccessTable::note(const IrAccess &access, const Value &at, const Accessor &accessor) {
  Proof &proof = launch_.proof;
  proof.passes_gaps_on |= access.is_struct && access.reads;
  if (!at.object) {
    launch_.doubt_site(access.site);
    proof.passes_gaps_on = true;
    for (const unsigned object : launch_.sites[access.site]->objects) {
      launch_.doubt_races_on(object);
      proof.proven.written[object] = false;
      proof.reaches[object] = {0, launch_.extents[object].size};
    }
    return;
  }
  if (const std::tuple visit(&access, at, accessor);
      !at.is_exact() && std::exchange(last_scattered_, visit) == visit)
    return;
  const unsigned object = *at.object;
  const Manifest &manifest = launch_.manifest;
  proof.passes_gaps_on |=
      access.reads && !manifest.types[manifest.objects[object].element].fields.empty();
  note_reach(access, at);
  if (!allows(access, at))
    launch_.doubt_site(access.site);
  const Extent &extent = launch_.extents[object];
  if (follows_races_on(extent))
    note_race(access, at, object, accessor);
  if (proof.proven.written[object] && extent.tests_local_init)
    note_init(access, arithmetic_.flat(at), object, accessor);
}

std::size_t AccessTable::footprint_for(std::size_t region, const PerDimension &steps) {
  std::vector<Footprint> &footprints = traffic_[region].footprints;
  launch_.spend(std::ssize(footprints));
  const std::size_t index =
      std::ranges::find(footprints, steps, &Footprint::steps) - footprints.begin();
  if (index == footprints.size())
    footprints.push_back({box_, steps});
  return index;
}

void AccessTable::note_race(const IrAccess &access, const Value &at, unsigned object,
                            const Accessor &accessor) {
  const Extent &extent = launch_.extents[object];
  const std::size_t index = extent.region.value_or(0);
  const Region &region = launch_.regions[index];
  // Groups do not share local memory, so it does not matter how a place moves with the group.
  const Value place = region.is_local ? arithmetic_.flat(at) : at;
  const Stretch stretch{extent.start + place.low, extent.start + place.high + access.bytes};
  if (place.is_wild() || stretch.begin < 0 ||
      (stretch.end - stretch.begin) / region.granule > most_cells)
    return launch_.doubt_region(index);

  const std::size_t footprint = footprint_for(index, place.steps);
  if (!region.is_local) {
    Traffic &traffic = traffic_[index];
    traffic.footprints[footprint].add(stretch, access.writes || access.is_atomic);
    traffic.has_doubtful_write |= !accessor.is_certain || !place.is_exact() || access.reads ||
                                  std::popcount(access.lanes) * access.lane_bytes != access.bytes;
  }
  const auto is_other = [&](std::uint32_t who) { return who != 0 && who != accessor.item; };
  const std::int64_t first = stretch.begin / region.granule;
  const std::int64_t last = (stretch.end - 1) / region.granule;
  launch_.spend(steps_per_access + last - first);
  std::array<ShadowCell, page_cells> *page = nullptr;
  for (std::int64_t number = first; number <= last; ++number) {
    if (page == nullptr || number % page_cells == 0) {
      const auto [entry, is_new] = pages_.try_emplace(
          {index, footprint, region.is_local ? accessor.local_epoch : accessor.global_epoch,
           number / page_cells});
      launch_.spend(is_new ? steps_per_page : 0);
      page = &entry->second;
    }
    ShadowCell &cell = (*page)[number % page_cells];
    std::uint32_t &mine = access.is_atomic ? cell.atomic
                          : access.writes  ? cell.writer
                                           : cell.reader;
    if (is_other(cell.writer) || (&mine != &cell.reader && is_other(cell.reader)) ||
        (&mine != &cell.atomic && is_other(cell.atomic))) {
      if (!region.is_local || &mine == &cell.reader || is_other(cell.reader))
        return launch_.doubt_region(index);
      launch_.doubt_writes_in(index);
    }
    mine = is_other(mine) ? several : accessor.item;
  }
}

void AccessTable::note_init(const IrAccess &access, const Value &range, unsigned object,
                            const Accessor &accessor) {
  const Extent &extent = launch_.extents[object];
  const std::int64_t granule = launch_.kernel.init_granule;
  std::vector<InitCell> &init_shadow = init_shadow_[object];
  if (init_shadow.empty()) {
    launch_.spend(extent.size / granule);
    init_shadow.resize(extent.size / granule + 1);
  }
  const auto visit = [&](std::int64_t begin, std::int64_t end, bool sets) {
    begin = std::clamp<std::int64_t>(begin, 0, extent.size) / granule;
    end = (std::clamp<std::int64_t>(end, 0, extent.size) + granule - 1) / granule;
    launch_.spend(end - begin);
    for (InitCell &cell : std::span(init_shadow).subspan(begin, end - begin)) {
      if (access.reads && cell.writer != accessor.item)
        cell.needed_in = std::min(cell.needed_in, accessor.local_epoch);
      if (sets) {
        cell.writer = accessor.item;
        cell.written_in = std::min(cell.written_in, accessor.local_epoch);
      }
    }
  };
  if (!range.is_exact()) {
    if (access.reads)
      visit(range.low, range.high + access.bytes, false);
    return;
  }
  // A write that the bounds check stops initialises nothing.
  const bool sets = access.writes && accessor.is_certain && launch_.proof.proven.sites[access.site];
  for (std::int64_t lane = 0; access.lanes >> lane != 0; ++lane)
    if ((access.lanes >> lane & 1) != 0)
      visit(range.low + lane * access.lane_bytes, range.low + (lane + 1) * access.lane_bytes, sets);
}

void AccessTable::close(std::vector<Traffic> &all) {
  for (const auto &[object, init_shadow] : init_shadow_)
    if (std::ranges::any_of(init_shadow, [](const InitCell &cell) {
          return cell.needed_in != UINT32_MAX && cell.written_in >= cell.needed_in;
        }))
      launch_.proof.proven.written[object] = false;
  for (std::size_t region = 0; region < all.size(); ++region) {
    std::ranges::move(traffic_[region].footprints, std::back_inserter(all[region].footprints));
    all[region].has_doubtful_write |= traffic_[region].has_doubtful_write;
  }
}

} // namespace kcheck::proof

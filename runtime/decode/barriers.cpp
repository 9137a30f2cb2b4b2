#include "runtime/decode/checks.h"

#include "runtime/common/report/words.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck {
namespace {

bool is_meeting(const LaunchContext &launch, unsigned site) {
  return launch.is_site(site, Site::Kind::Barrier) ||
         (launch.is_site(site, Site::Kind::Access) && launch.order.at(site).by_whole_group);
}

const std::string &name_of(const Site &meeting) {
  return meeting.kind == Site::Kind::Barrier ? meeting.text : meeting.builtin;
}

void add_parting(Finding &finding, const Manifest &manifest, const Parting &parting,
                 const std::string &absent) {
  constexpr std::array jumps{"return", "break", "continue", "goto"};
  constexpr std::array loops{"for", "while", "do"};
  const bool is_jump = std::ranges::count(jumps, parting.keyword) > 0;
  const bool is_loop = std::ranges::count(loops, parting.keyword) > 0;
  if (is_jump || parting.condition.empty())
    finding.notes.push_back(
        {fmt::format("work-item {} went another way at this `{}`", absent, parting.keyword),
         locate(manifest, parting.at)});
  if (parting.condition.empty())
    return;
  finding.facts["condition"] = parting.condition;
  const std::string split = quoted_code(parting.condition) + " splits the group";
  finding.notes.push_back(
      {is_jump ? split
               : fmt::format("{}: work-item {} {}", split, absent,
                             is_loop ? "left the loop sooner" : "went the other way"),
       locate(manifest, parting.condition_at)});
}

} // namespace

std::optional<Draft> decode_absence(const LaunchContext &launch, const kc_record &record,
                                    std::span<const kc_record> records) {
  const auto is_absence = [&](const kc_record &other) {
    return other.kind == KC_MISSED_BARRIER && other.detail < launch.manifest.partings.size() &&
           is_meeting(launch, other.site);
  };
  if (!is_absence(record))
    return std::nullopt;
  const Parting &parting = launch.manifest.partings[record.detail];
  Draft draft = draft_at("barrier-divergence", launch, record);
  Finding &finding = draft.finding;
  // One branch that splits a group is one fault, however many barriers its arms hold.
  for (const kc_record &other : records) {
    if (!is_absence(other) || other.site == record.site)
      continue;
    const Position &at = launch.manifest.partings[other.detail].at;
    if (at.source != parting.at.source || at.offset != parting.at.offset)
      continue;
    if (other.site < record.site)
      return std::nullopt;
    const Site &later = launch.order.at(other.site);
    finding.notes.push_back({fmt::format("this `{}` is missed too, by work-item {}", name_of(later),
                                         coordinates(launch.work_item(other.item))),
                             locate(launch.manifest, later.place.at)});
  }

  const WorkItem absent = launch.work_item(record.item);
  const WorkItem present = launch.group_mate(absent, record.values[0]);
  finding.message = fmt::format(
      "only part of work-group {} reaches this `{}`: work-item {} does, but not work-item {}",
      coordinates(launch.group_of(absent)), name_of(launch.order.at(record.site)),
      coordinates(present), coordinates(absent));
  finding.facts["work_group"] = launch.group_of(absent);
  finding.facts["other_work_item"] = present;
  add_parting(finding, launch.manifest, parting, coordinates(absent));
  finding.notes.push_back({"all work-items of a group must come to the same barrier, or none; on a "
                           "GPU this can hang or corrupt data"});
  return draft;
}

std::optional<Draft> decode_differing_copy(const LaunchContext &launch, const kc_record &record) {
  if (!is_meeting(launch, record.site))
    return std::nullopt;
  Draft draft = draft_at("barrier-divergence", launch, record);
  const WorkItem item = launch.work_item(record.item);
  draft.finding.cause += " arguments";
  draft.finding.message =
      fmt::format("the arguments of this `{}` differ within work-group {}: those of work-item {} "
                  "are not those of work-item {}",
                  name_of(launch.order.at(record.site)), coordinates(launch.group_of(item)),
                  coordinates(launch.group_mate(item, 0)), coordinates(item));
  draft.finding.facts["work_group"] = launch.group_of(item);
  draft.finding.notes.push_back(
      {"a group makes an async copy together, so every work-item must ask for the same one"});
  return draft;
}

} // namespace kcheck

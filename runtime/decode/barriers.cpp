#include "runtime/decode/decoders.h"

#include "runtime/common/report/words.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck {
namespace {

// Whether all work-items of a group must reach the site together.
bool is_convergent(const LaunchContext &launch, unsigned site) {
  return launch.is_site(site, Site::Kind::Barrier) ||
         (launch.is_site(site, Site::Kind::Access) && launch.order.at(site).by_whole_group);
}

const std::string &name_of(const Site &site) {
  return site.kind == Site::Kind::Barrier ? site.text : site.builtin;
}

void add_parting(Finding &finding, const Manifest &manifest, const Parting &parting,
                 const std::string &inactive) {
  constexpr std::array jumps{"return", "break", "continue", "goto"};
  constexpr std::array loops{"for", "while", "do"};
  const bool is_jump = std::ranges::count(jumps, parting.keyword) > 0;
  const bool is_loop = std::ranges::count(loops, parting.keyword) > 0;
  if (is_jump || parting.condition.empty())
    finding.notes.push_back(
        {fmt::format("work-item {} went another way at this `{}`", inactive, parting.keyword),
         locate(manifest, parting.at)});
  if (parting.condition.empty())
    return;
  finding.facts["condition"] = parting.condition;
  const std::string split = quoted_code(parting.condition) + " splits the group";
  finding.notes.push_back(
      {is_jump ? split
               : fmt::format("{}: work-item {} {}", split, inactive,
                             is_loop ? "left the loop sooner" : "went the other way"),
       locate(manifest, parting.condition_at)});
}

} // namespace

std::optional<Draft> decode_missed_barrier(const LaunchContext &launch, const kc_record &record) {
  const auto is_miss = [&](const kc_record &other) {
    return other.kind == KC_MISSED_BARRIER && other.detail < launch.manifest.partings.size() &&
           is_convergent(launch, other.site);
  };
  if (!is_miss(record))
    return std::nullopt;
  const Parting &parting = launch.manifest.partings[record.detail];
  Draft draft = draft_at(launch, record);
  Finding &finding = draft.finding;
  // One branch that splits a group is one fault, however many barriers its arms hold.
  for (const kc_record &other : launch.records) {
    if (!is_miss(other) || other.site == record.site)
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

  const WorkItem inactive = launch.work_item(record.item);
  const WorkItem active = launch.group_mate(inactive, record.values[0]);
  finding.message = fmt::format(
      "only part of work-group {} reaches this `{}`: work-item {} does, but not work-item {}",
      coordinates(launch.group_of(inactive)), name_of(launch.order.at(record.site)),
      coordinates(active), coordinates(inactive));
  finding.facts["work_group"] = launch.group_of(inactive);
  finding.facts["other_work_item"] = active;
  add_parting(finding, launch.manifest, parting, coordinates(inactive));
  finding.notes.push_back({"all work-items of a group must come to the same barrier, or none; on a "
                           "GPU this can hang or corrupt data"});
  return draft;
}

std::optional<Draft> decode_differing_copy(const LaunchContext &launch, const kc_record &record) {
  if (!is_convergent(launch, record.site))
    return std::nullopt;
  Draft draft = draft_at(launch, record);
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

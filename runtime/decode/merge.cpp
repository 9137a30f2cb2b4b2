#include "runtime/decode/decoders.h"

#include "runtime/common/report/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace kcheck {
namespace {

constexpr std::size_t most_lines_listed = 8;

std::vector<Draft> merge_equal_causes(std::vector<Draft> drafts) {
  std::vector<Draft> merged;
  std::map<std::pair<std::string, std::string>, std::size_t> indices;
  for (Draft &draft : drafts) {
    draft.finding.count = std::max<std::uint64_t>(draft.finding.count, 1);
    const auto [found, is_new] =
        indices.try_emplace({draft.finding.kind, draft.finding.cause}, merged.size());
    if (is_new) {
      merged.push_back(std::move(draft));
      continue;
    }
    Draft &kept = merged[found->second];
    const std::uint64_t count = kept.finding.count + draft.finding.count;
    if (kept.finding.depends_on_launch && !draft.finding.depends_on_launch)
      std::swap(kept, draft);
    join_fault_maps(kept.finding, draft.finding);
    kept.finding.count = count;
    kept.counts_work_items = false;
  }
  // A warning about a pair of places adds nothing to an error about it.
  std::erase_if(merged, [&](const Draft &draft) {
    return draft.finding.severity == Severity::Warning &&
           indices.contains({kinds::data_race.name, draft.finding.cause});
  });
  return merged;
}

bool one_barrier_repairs(const Draft &one, const Draft &other) {
  return one.gap && other.gap && one.gap->first <= other.gap->last &&
         other.gap->first <= one.gap->last &&
         one.finding.facts.at("object") == other.finding.facts.at("object");
}

void absorb(Draft &kept, const Draft &other) {
  kept.gap = {std::max(kept.gap->first, other.gap->first),
              std::min(kept.gap->last, other.gap->last)};
  Finding &finding = kept.finding;
  finding.count += other.finding.count;
  join_fault_maps(finding, other.finding);
  finding.depends_on_launch &= other.finding.depends_on_launch;
  for (const Location &at : other.finding.locations)
    if (std::ranges::none_of(finding.locations, [&](const Location &known) {
          return known.line == at.line && known.file == at.file;
        }))
      finding.locations.push_back(at);
}

// In unrolled code, one missing barrier makes every write race with every read.
std::vector<Draft> merge_by_barrier(std::vector<Draft> drafts) {
  std::vector<Draft> merged;
  for (Draft &draft : drafts) {
    const auto kept = std::ranges::find_if(
        merged, [&](const Draft &earlier) { return one_barrier_repairs(earlier, draft); });
    if (kept != merged.end())
      absorb(*kept, draft);
    else
      merged.push_back(std::move(draft));
  }
  return merged;
}

Note list_other_lines(std::span<const Location> others) {
  std::set<unsigned> numbers;
  for (const Location &at : others)
    numbers.insert(at.line);
  std::vector<std::string> lines;
  for (const unsigned number : numbers)
    if (lines.size() < most_lines_listed)
      lines.push_back(std::to_string(number));
  if (lines.size() < numbers.size())
    lines.push_back(fmt::format("{} more", numbers.size() - lines.size()));
  return {fmt::format("the same repair mends the {} {}",
                      numbers.size() == 1 ? "race at line" : "races at lines", listed(lines))};
}

} // namespace

std::vector<Finding> merge_drafts(std::vector<Draft> drafts) {
  std::vector<Finding> findings;
  for (Draft &draft : merge_by_barrier(merge_equal_causes(std::move(drafts)))) {
    Finding &finding = draft.finding;
    if (finding.count > 1)
      finding.message += draft.counts_work_items
                             ? fmt::format(" and {} more", grouped(finding.count - 1))
                             : fmt::format("; seen {} times", grouped(finding.count));
    if (finding.locations.size() > 2)
      finding.notes.push_back(list_other_lines(std::span(finding.locations).subspan(2)));
    findings.push_back(std::move(finding));
  }
  return findings;
}

} // namespace kcheck

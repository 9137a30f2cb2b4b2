// Async copies that are used before their wait, or never waited for.
#include "runtime/decode/decoders.h"

#include "runtime/common/report/words.h"
#include "runtime/decode/race_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace kcheck {
namespace {

// A copy has two sites: its source's, then its destination's, which stands for it here.
unsigned copy_at(const LaunchContext &launch, unsigned site) {
  return launch.order.at(site).access == AccessKind::Read ? site + 1 : site;
}

std::vector<Note> advise_waiting(const LaunchContext &launch, const kc_record &record,
                                 bool is_never_awaited) {
  const Site &copy = launch.order.at(record.site);
  std::vector<Note> notes{
      {fmt::format("the copy may still be running at {}, even after a barrier; call "
                   "`wait_group_events` on its event first",
                   name_line(launch.order.at(record.detail), copy))}};
  if (is_never_awaited)
    notes.push_back({"the kernel ends without ever waiting for this copy"});
  return notes;
}

Draft draft_unawaited(const LaunchContext &launch, const kc_record &record) {
  Draft draft = draft_at(launch, record);
  Finding &finding = draft.finding;
  draft.counts_work_items = false;
  finding.count /= launch.group_size();
  finding.message = fmt::format("async copy is never waited for by work-group {}",
                                coordinates(launch.group_of(launch.work_item(record.item))));
  finding.notes.push_back({"it may be left unfinished when the kernel ends; keep the event that it "
                           "returns, and have all work-items pass that to `wait_group_events`"});
  return draft;
}

} // namespace

std::vector<Draft> take_pending_copies(LaunchContext &launch) {
  std::vector<kc_record> &records = launch.records;
  // A work-item that misses a wait is reported as a missed barrier.
  const bool has_diverged = std::ranges::count(records, KC_MISSED_BARRIER, &kc_record::kind) > 0;
  std::vector<kc_record> early_uses;
  std::map<unsigned, kc_record> unawaited;
  for (const kc_record &record : records) {
    if (record.kind != KC_COPY_UNAWAITED || !launch.is_site(record.site, Site::Kind::Access))
      continue;
    if (launch.is_site(record.detail, Site::Kind::Access))
      early_uses.push_back(record);
    else if (record.detail == 0 && !has_diverged)
      unawaited.emplace(record.site, record);
  }

  std::vector<Draft> drafts;
  std::set<std::pair<unsigned, unsigned>> told;
  std::set<unsigned> with_race;
  for (const kc_record &record : early_uses) {
    const unsigned copy = copy_at(launch, record.site);
    if (std::optional<Draft> draft = draft_race_with_copy(
            launch, record, advise_waiting(launch, record, unawaited.contains(copy)))) {
      drafts.push_back(std::move(*draft));
      told.insert(std::minmax(record.site, record.detail));
      with_race.insert(copy);
    }
  }
  for (const auto &[copy, record] : unawaited)
    if (!with_race.contains(copy))
      drafts.push_back(draft_unawaited(launch, record));
  std::erase_if(records, [&](const kc_record &record) {
    return record.kind == KC_COPY_UNAWAITED ||
           (record.kind == KC_RACE && told.contains(std::minmax(record.site, record.detail)));
  });
  return drafts;
}

} // namespace kcheck

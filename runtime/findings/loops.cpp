#include "runtime/findings/checks.h"

#include "runtime/report/words.h"

#include <fmt/core.h>

namespace kcheck {

std::optional<Draft> decode_loop_cap(const LaunchContext &launch, const kc_record &record) {
  if (!launch.is_site(record.site, Site::Kind::Loop))
    return std::nullopt;
  const std::uint64_t cap = launch.plan.header.loop_cap;
  Draft draft = draft_at("loop-cap", launch, record);
  draft.counts_work_items = true; // A work-item stops at its first cap.
  Finding &finding = draft.finding;
  finding.message = fmt::format("this `{}` loop may never end: it was still going after {} in "
                                "work-item {}",
                                launch.order.at(record.site).text, counted(cap, "iteration"),
                                coordinates(launch.work_item(record.item)));
  if (record.values[0] != 0)
    finding.message =
        fmt::format("this `{}` loop never ends: after {} in work-item {}, all that its "
                    "condition depends on is as it was before",
                    launch.order.at(record.site).text, counted(record.values[0], "iteration"),
                    coordinates(launch.work_item(record.item)));
  finding.facts["cap"] = static_cast<std::int64_t>(cap);
  finding.notes.push_back({"the launch was wound down from here, so its results are incomplete "
                           "and later faults went unreported"});
  if (record.values[0] == 0)
    finding.notes.push_back(
        {"if the loop is meant to run this long, raise --loop-cap (0 is no cap)"});
  return draft;
}

} // namespace kcheck

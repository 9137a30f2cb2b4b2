#include "runtime/decode/decoders.h"

#include "runtime/common/report/words.h"

#include <fmt/core.h>

namespace kcheck {

std::optional<Draft> decode_assertion(const LaunchContext &launch, const kc_record &record) {
  if (!launch.is_site(record.site, Site::Kind::Assertion))
    return std::nullopt;
  const std::string &condition = launch.order.at(record.site).text;
  Draft draft = draft_at(launch, record);
  draft.finding.message = fmt::format("assertion {} failed in work-item {}", quoted_code(condition),
                                      coordinates(launch.work_item(record.item)));
  draft.finding.facts["condition"] = condition;
  return draft;
}

} // namespace kcheck

#include "runtime/decode/decode.h"

#include "runtime/decode/decoders.h"

#include <algorithm>
#include <set>
#include <utility>

namespace kcheck {
namespace {

// Takes as many of `count` values as `bytes` still holds.
template <typename Value>
std::vector<Value> take(std::span<const std::byte> &bytes, std::size_t count) {
  std::vector<Value> values(std::min(count, bytes.size() / sizeof(Value)));
  const std::span<std::byte> target = std::as_writable_bytes(std::span(values));
  std::ranges::copy(bytes.first(target.size()), target.begin());
  bytes = bytes.subspan(values.size() == count ? target.size() : bytes.size());
  return values;
}

std::optional<Draft> decode_record(const LaunchContext &launch, const kc_record &record) {
#define RECORD(name, number, decoder, ...)                                                         \
  if (record.kind == (name))                                                                       \
    return decoder(launch, record);
#include "runtime/common/checks.def"
  return std::nullopt;
}

Unchecked unchecked_site(const Manifest &manifest, const Kernel &kernel, const Site &site,
                         std::string reason) {
  return {Unchecked::Scope::Site, kernel.name, std::move(reason), locate(manifest, site.place.at)};
}

void decode_records(LaunchContext &launch, LaunchResults &results) {
  std::vector<Draft> drafts = take_pending_copies(launch);
  for (const kc_record &record : launch.records) {
    if (record.kind == KC_UNKNOWN_MEMORY && launch.is_site(record.site, Site::Kind::Access)) {
      results.unchecked.push_back(
          unchecked_site(launch.manifest, launch.kernel, launch.order.at(record.site),
                         "the pointer leads to memory whose extent kcheck does not know"));
      results.unchecked.back().count = count_of(record);
    } else if (std::optional<Draft> draft = decode_record(launch, record)) {
      drafts.push_back(std::move(*draft));
    }
  }
  results.findings = merge_drafts(std::move(drafts));
  drop_explained_reads(results.findings);
  results.exhausted_objects = exhausted_objects(launch);
}

void add_gaps(const Kernel &kernel, const kc_status &status, LaunchResults &results) {
  bool is_counted = false;
  const auto add = [&](const char *reason) {
    results.unchecked.push_back({.kernel = kernel.name,
                                 .reason = reason,
                                 .launch_is_counted = std::exchange(is_counted, true)});
  };
  if ((status.gaps & KC_GAP_CLOCK_OVERFLOW) != 0)
    add("races within a work-group went unchecked once the number of work-items times the number "
        "of barriers passed outgrew 32 bits; try a smaller launch");
  if ((status.gaps & KC_GAP_TOO_MANY_COPIES) != 0)
    add("more async copies were under way at once than kcheck keeps track of, so a use before the "
        "wait may have been missed");
  if ((status.gaps & KC_GAP_POOL_EXHAUSTED) != 0)
    add("local memory went unchecked for races and unwritten values in some work-groups, because "
        "more of them ran at once than there was shadow memory for");
  if ((status.gaps & KC_GAP_LOOPS_CUT) != 0)
    add("the driver ended loops early, as it does once a work-item has made 65,535 iterations in "
        "all, kcheck's own included; results and findings from then on are unreliable");
  if (status.dropped_records != 0)
    add("it has more faults than one launch can record; fix those shown and run it again");
}

} // namespace

// For records that only add to another's finding, or that are decoded together with others.
std::optional<Draft> no_draft(const LaunchContext & /*launch*/, const kc_record & /*record*/) {
  return std::nullopt;
}

LaunchResults inspect_kernel(const Manifest &manifest, const Kernel &kernel) {
  LaunchResults results;
  const SiteOrder order(manifest, kernel);
  std::set<const Site *> seen;
  std::set<std::string> causes;
  for (unsigned number = 1; number <= order.size(); ++number) {
    const Site &site = order.at(number);
    if (!seen.insert(&site).second)
      continue;
    if (site.kind == Site::Kind::Unchecked)
      results.unchecked.push_back(unchecked_site(manifest, kernel, site, site.text));
    if (site.kind != Site::Kind::Print || !site.format)
      continue;
    auto finding = check_format(manifest, kernel, manifest.resolve(kernel, number), *site.format);
    if (finding && causes.insert(finding->cause).second)
      results.findings.push_back(std::move(*finding));
  }
  return results;
}

std::vector<Finding> find_without_launch(const Manifest &manifest, const Kernel &kernel) {
  std::vector<Finding> findings = inspect_kernel(manifest, kernel).findings;
  const SiteOrder order(manifest, kernel);
  std::set<const Site *> seen;
  for (unsigned number = 1; number <= order.size(); ++number) {
    const Site &site = order.at(number);
    if ((site.constant_stray || site.never_ends) && seen.insert(&site).second)
      findings.push_back((site.never_ends ? endless_loop : constant_stray)(
          manifest, kernel, manifest.resolve(kernel, number)));
  }
  return findings;
}

bool is_quiet(const kc_status &status) {
  return (status.stopped | status.records | status.dropped_records | status.print_words |
          status.dropped_prints | status.gaps | status.has_trace) == 0;
}

LaunchResults decode_launch(const Manifest &manifest, const Kernel &kernel,
                            const LaunchRange &range, const LaunchPlan &plan,
                            std::span<const std::byte> state, const Interruption &interruption) {
  LaunchResults results;
  const std::span<const std::byte> whole = state;
  const std::vector<kc_status> statuses = take<kc_status>(state, 1);
  if (statuses.empty() || is_quiet(statuses.front()))
    return results;
  const kc_status &status = statuses.front();
  LaunchContext launch(manifest, kernel, range, plan, status,
                       take<kc_record>(state, plan.header.record_slots), whole);
  decode_records(launch, results);
  if (status.stopped == KC_STOPPED_BY_HOST)
    results.findings.push_back(decode_timeout(launch, interruption.by_user, interruption.seconds));
  results.printed = decode_prints(
      launch, take<kc_u32>(state, std::min(status.print_words, plan.header.print_words)),
      results.findings);
  add_gaps(kernel, status, results);
  results.dropped_prints = status.dropped_prints;
  return results;
}

} // namespace kcheck

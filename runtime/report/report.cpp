#include "runtime/report/report.h"

#include <algorithm>

namespace kcheck {
namespace {

bool add_to(std::uint64_t &total, std::uint64_t count) {
  const bool is_first = total == 0;
  total += count;
  return is_first;
}

} // namespace

bool Report::add(const Event &event) {
  return std::visit([this](const auto &each) { return merge(each); }, event);
}

template <typename Entry>
std::pair<std::size_t, bool> Report::tally(std::vector<Entry> &list, const Entry &entry) {
  const auto [found, is_new] = indices_.try_emplace(identity(entry), list.size());
  if (is_new)
    list.push_back(entry);
  else
    list[found->second].count += entry.count;
  return {found->second, is_new};
}

bool Report::merge(const Started &started) { return add_to(totals_.processes, started.count); }

bool Report::merge(const Programs &programs) { return add_to(totals_.programs, programs.count); }

bool Report::merge(const Launches &launches) { return add_to(totals_.launches, launches.count); }

bool Report::merge(const SkippedLaunches &skipped) {
  return add_to(totals_.skipped_launches, skipped.count);
}

bool Report::merge(const Finding &finding) {
  const auto [index, is_new] = tally(findings_, finding);
  Finding &kept = findings_[index];
  const bool worsened = kept.severity == Severity::Warning && finding.severity == Severity::Error;
  if (worsened) {
    const std::uint64_t count = kept.count;
    kept = finding;
    kept.count = count;
  }
  recurred_.resize(findings_.size());
  recurred_[index] = !is_new;
  return is_new || worsened;
}

bool Report::merge(Unchecked unchecked) {
  if (unchecked.scope == Unchecked::Scope::Launch && !unchecked.launch_is_counted)
    totals_.unchecked_launches += unchecked.count;
  unchecked.launch_is_counted = false;
  return tally(unchecked_, unchecked).second;
}

bool Report::merge(const DroppedPrints &dropped) {
  totals_.dropped_prints += dropped.count;
  return tally(dropped_, dropped).second;
}

void Report::add_failure(Note failure) {
  failures_.push_back(std::move(failure));
  ++totals_.failures;
}

Summary Report::summary() const {
  Summary summary = totals_;
  summary.unchecked_sites =
      std::ranges::count(unchecked_, Unchecked::Scope::Site, &Unchecked::scope);
  summary.errors = std::ranges::count(findings_, Severity::Error, &Finding::severity);
  summary.warnings = findings_.size() - summary.errors;
  return summary;
}

bool Report::fails(bool strict) const {
  return strict ? !findings_.empty() || !unchecked_.empty() : summary().errors > 0;
}

} // namespace kcheck

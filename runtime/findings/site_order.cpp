#include "runtime/findings/site_order.h"

#include <algorithm>

namespace kcheck {
namespace {

std::vector<unsigned> values_at(const std::multimap<unsigned, unsigned> &map, unsigned key) {
  std::vector<unsigned> values;
  for (auto [entry, end] = map.equal_range(key); entry != end; ++entry)
    values.push_back(entry->second);
  return values;
}

} // namespace

SiteOrder::SiteOrder(const Manifest &manifest, const Kernel &kernel) {
  inline_function(manifest, manifest.functions.at(kernel.function));
  std::erase_if(loops_,
                [&](const Loop &loop) { return loop.first > loop.last || loop.last > size(); });
  for (const Loop &loop : loops_) {
    first_by_last_.emplace(loop.last, loop.first);
    last_by_first_.emplace(loop.first, loop.last);
  }
}

void SiteOrder::inline_function(const Manifest &manifest, const Function &function) {
  const unsigned base = size() + 1;
  for (const Site &site : function.sites) {
    sites_.push_back(&site);
    if (site.kind == Site::Kind::Loop)
      loops_.push_back({size(), base + site.loop_first, base + site.loop_last});
    if (site.kind == Site::Kind::Call)
      inline_function(manifest, manifest.functions.at(site.callee));
  }
}

bool SiteOrder::has(Site::Kind kind) const {
  return std::ranges::any_of(sites_, [kind](const Site *site) { return site->kind == kind; });
}

const SiteOrder::Loop *SiteOrder::innermost_loop_around(unsigned one, unsigned other) const {
  const Loop *innermost = nullptr;
  for (const Loop &loop : loops_)
    if (loop.holds(one) && loop.holds(other) &&
        (innermost == nullptr || loop.last - loop.first < innermost->last - innermost->first))
      innermost = &loop;
  return innermost;
}

std::vector<SiteOrder::Loop> SiteOrder::loops_around(unsigned number) const {
  std::vector<Loop> around;
  std::ranges::copy_if(loops_, std::back_inserter(around),
                       [&](const Loop &loop) { return loop.holds(number); });
  std::ranges::stable_sort(around, {}, [](const Loop &loop) { return loop.last - loop.first; });
  return around;
}

std::vector<unsigned> SiteOrder::after(unsigned number) const {
  std::vector<unsigned> next = values_at(first_by_last_, number);
  if (number < size())
    next.push_back(number + 1);
  return next;
}

std::vector<unsigned> SiteOrder::before(unsigned number) const {
  std::vector<unsigned> previous = values_at(last_by_first_, number);
  if (number > 1)
    previous.push_back(number - 1);
  return previous;
}

} // namespace kcheck

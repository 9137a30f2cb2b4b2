#include "runtime/decode/site_order.h"

#include <algorithm>

namespace kcheck {

SiteOrder::SiteOrder(const Manifest &manifest, const Kernel &kernel) {
  inline_function(manifest, manifest.functions.at(kernel.function));
  std::erase_if(loops_,
                [&](const Loop &loop) { return loop.first > loop.last || loop.last > size(); });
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

std::vector<SiteOrder::Loop> SiteOrder::loops_around(unsigned number) const {
  std::vector<Loop> around;
  std::ranges::copy_if(loops_, std::back_inserter(around),
                       [&](const Loop &loop) { return loop.holds(number); });
  std::ranges::stable_sort(around, {}, [](const Loop &loop) { return loop.last - loop.first; });
  return around;
}

} // namespace kcheck

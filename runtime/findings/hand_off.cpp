#include "runtime/findings/hand_off.h"

#include <algorithm>
#include <set>

namespace kcheck {
namespace {

// Within a group, a conflict never spans a barrier that has the fence.
bool ends_search(const Site &site, const AccessPair &pair) {
  return pair.same_group && site.kind == Site::Kind::Barrier && fences(site, pair.space);
}

std::set<const Site *> releases(const SiteOrder &order, const AccessPair &pair) {
  std::set<const Site *> found;
  using Step = std::pair<unsigned, bool>; // A site, and whether a fence has been passed.
  std::set<Step> seen;
  std::vector<Step> pending{{pair.earlier, false}};
  while (!pending.empty()) {
    const auto [from, was_fenced] = pending.back();
    pending.pop_back();
    for (const unsigned number : order.after(from)) {
      const Site &site = order.at(number);
      const bool fenced = was_fenced || fences(site, pair.space);
      if (ends_search(site, pair) || !seen.emplace(number, fenced).second)
        continue;
      if (fenced && is_atomic(site) && site.access == AccessKind::AtomicUpdate)
        found.insert(&site);
      pending.emplace_back(number, fenced);
    }
  }
  return found;
}

std::set<const Site *> acquires(const SiteOrder &order, const AccessPair &pair) {
  std::set<const Site *> found;
  std::set<unsigned> seen;
  std::vector<unsigned> pending{pair.later};
  while (!pending.empty()) {
    const unsigned from = pending.back();
    pending.pop_back();
    for (const unsigned number : order.before(from)) {
      const Site &site = order.at(number);
      if (ends_search(site, pair) || !seen.insert(number).second)
        continue;
      if (is_atomic(site) && site.result_used)
        found.insert(&site);
      pending.push_back(number);
    }
  }
  return found;
}

// A site that lists no objects may touch any.
std::set<unsigned> objects_of(const std::set<const Site *> &sites, const Manifest &manifest) {
  std::set<unsigned> objects;
  for (const Site *site : sites) {
    objects.insert(site->objects.begin(), site->objects.end());
    for (unsigned id = 0; site->objects.empty() && id < manifest.objects.size(); ++id)
      objects.insert(id);
  }
  return objects;
}

} // namespace

bool is_atomic(const Site &site) {
  return site.kind == Site::Kind::Access &&
         (site.access == AccessKind::AtomicRead || site.access == AccessKind::AtomicUpdate);
}

bool fences(const Site &site, Space space) {
  return space == Space::Local ? site.fences.local : site.fences.global;
}

bool may_hand_off(const Manifest &manifest, const SiteOrder &order, const AccessPair &pair) {
  const std::set<unsigned> released = objects_of(releases(order, pair), manifest);
  return !released.empty() &&
         std::ranges::any_of(objects_of(acquires(order, pair), manifest), [&](unsigned id) {
           return id < manifest.objects.size() && released.contains(id) &&
                  (pair.same_group || manifest.objects[id].space == Space::Global);
         });
}

} // namespace kcheck

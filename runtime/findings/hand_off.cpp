#include "runtime/findings/hand_off.h"

#include <algorithm>
#include <set>
#include <utility>

namespace kcheck {
namespace {

// OpenCL C 1.x has no memory orders. There, code that works often leaves out the reader's fence.
bool has_memory_order(const Site &atomic) {
  return std::ranges::any_of(
      std::array{"atomic_load", "atomic_exchange", "atomic_compare", "atomic_fetch", "atomic_flag"},
      [&](const char *family) { return atomic.builtin.starts_with(family); });
}

class Search {
public:
  Search(const Manifest &manifest, const SiteOrder &order, const AccessPair &pair)
      : manifest_(manifest), order_(order), pair_(pair) {}

  // What can be updated after `start` and a fence.
  [[nodiscard]] std::set<unsigned> released_after(unsigned start) const {
    return objects_met(start, &SiteOrder::after, [](const Site &atomic, bool is_fenced) {
      return is_fenced && atomic.access == AccessKind::AtomicUpdate;
    });
  }

  [[nodiscard]] std::set<unsigned> acquired_before(unsigned start) const {
    return objects_met(start, &SiteOrder::before, [](const Site &atomic, bool is_fenced) {
      return tells_value(atomic) && (is_fenced || !has_memory_order(atomic));
    });
  }

  // Adds what a third work-item can release once it has acquired one of them.
  void pass_on(std::set<unsigned> &released) const {
    std::set<unsigned> relays;
    for (std::size_t known = 0; std::exchange(known, released.size()) != released.size();)
      for (unsigned number = 1; number <= order_.size(); ++number)
        if (const Site &site = order_.at(number); is_atomic(site) && tells_value(site) &&
                                                  !relays.contains(number) &&
                                                  have_one_in_common(objects_of(site), released)) {
          relays.insert(number);
          released.merge(released_after(number));
        }
  }

  static bool have_one_in_common(const std::set<unsigned> &one, const std::set<unsigned> &other) {
    return std::ranges::any_of(one, [&](unsigned id) { return other.contains(id); });
  }

private:
  using Neighbours = std::vector<unsigned> (SiteOrder::*)(unsigned) const;

  // A failed compare-and-exchange also leaves the value in its second argument.
  static bool tells_value(const Site &atomic) {
    return atomic.result_used || atomic.builtin.starts_with("atomic_compare");
  }

  // A site that lists no objects may touch any. Groups share only global memory.
  [[nodiscard]] std::set<unsigned> objects_of(const Site &site) const {
    std::set<unsigned> objects;
    for (unsigned id = 0; id < manifest_.objects.size(); ++id)
      if ((site.objects.empty() || std::ranges::count(site.objects, id) > 0) &&
          (pair_.same_group || manifest_.objects[id].space == Space::Global))
        objects.insert(id);
    return objects;
  }

  // Within a group, a conflict never spans a barrier that has the fence.
  [[nodiscard]] bool ends_search(const Site &site) const {
    return pair_.same_group && site.kind == Site::Kind::Barrier && fences(site, pair_.space);
  }

  // The objects of the atomics on the way from `start` that `counts` accepts.
  [[nodiscard]] std::set<unsigned> objects_met(unsigned start, Neighbours neighbours,
                                               bool (*counts)(const Site &, bool)) const {
    std::set<unsigned> objects;
    using Step = std::pair<unsigned, bool>; // A site, and whether a fence has been passed.
    std::set<Step> seen;
    std::vector<Step> pending{{start, false}};
    while (!pending.empty()) {
      const auto [from, was_fenced] = pending.back();
      pending.pop_back();
      for (const unsigned number : (order_.*neighbours)(from)) {
        const Site &site = order_.at(number);
        const bool is_fenced = was_fenced || fences(site, pair_.space);
        if (ends_search(site) || !seen.emplace(number, is_fenced).second)
          continue;
        if (is_atomic(site) && counts(site, is_fenced))
          objects.merge(objects_of(site));
        pending.emplace_back(number, is_fenced);
      }
    }
    return objects;
  }

  const Manifest &manifest_;
  const SiteOrder &order_;
  const AccessPair &pair_;
};

} // namespace

bool is_atomic(const Site &site) {
  return site.kind == Site::Kind::Access &&
         (site.access == AccessKind::AtomicRead || site.access == AccessKind::AtomicUpdate);
}

bool fences(const Site &site, Space space) {
  return space == Space::Local ? site.fences.local : site.fences.global;
}

bool may_hand_off(const Manifest &manifest, const SiteOrder &order, const AccessPair &pair) {
  const Search search(manifest, order, pair);
  std::set<unsigned> released = search.released_after(pair.earlier);
  if (released.empty())
    return false;
  search.pass_on(released);
  return Search::have_one_in_common(search.acquired_before(pair.later), released);
}

} // namespace kcheck

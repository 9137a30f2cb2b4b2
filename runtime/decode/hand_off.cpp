#include "runtime/decode/hand_off.h"

#include "runtime/decode/site_graph.h"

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

// A failed compare-and-exchange also leaves the value in its second argument.
bool tells_value(const Site &site) {
  return site.acts_as_atomic ||
         (is_atomic(site) && (site.result_used || site.builtin.starts_with("atomic_compare")));
}

bool counts(const Site &atomic) {
  return std::ranges::any_of(std::array{"_inc", "_dec", "_add", "_sub"}, [&](const char *step) {
    return atomic.builtin.find(step) != std::string::npos;
  });
}

class Search {
public:
  Search(const LaunchContext &launch, const AccessPair &pair)
      : launch_(launch), manifest_(launch.manifest), order_(launch.order),
        graph_(launch.manifest, launch.kernel), pair_(pair) {}

  [[nodiscard]] bool finds_hand_off() const {
    const std::set<unsigned> released = objects_released();
    if (released.empty())
      return false;
    const auto acquires = [](const Site &site, bool is_fenced) {
      return tells_value(site) && (is_fenced || !has_memory_order(site));
    };
    return std::ranges::any_of(sites_met(pair_.later, &SiteGraph::before, acquires),
                               [&](unsigned load) {
                                 return touches(load, released) && may_wait(pair_.later, load) &&
                                        !only_takes_next_ticket(load);
                               });
  }

private:
  using Neighbours = const std::vector<unsigned> &(SiteGraph::*)(unsigned) const;

  // A counter keeps two work-items from running one access at once only if an atomic after the
  // access releases it. Taking the next ticket is no release, unless there are several counters,
  // as at the nodes of a tree.
  [[nodiscard]] bool only_takes_next_ticket(unsigned load) const {
    return pair_.earlier == pair_.later && counts(order_.at(load)) && has_one_counter(load) &&
           !touches(load, objects_released(load));
  }

  [[nodiscard]] bool has_one_counter(unsigned atomic) const {
    const std::set<unsigned> objects = objects_of(order_.at(atomic));
    std::uint64_t bytes = 0;
    for (std::size_t index = 0; index < launch_.plan.bindings.size(); ++index)
      if (objects.contains(launch_.kernel.bindings[index].object))
        bytes += launch_.plan.bindings[index].size;
    return bytes == sizeof(kc_u32);
  }

  // The atomic updates that can follow `start` and a fence, ahead of any site `end`.
  [[nodiscard]] std::vector<unsigned> releases_after(unsigned start, unsigned end = 0) const {
    return sites_met(
        start, &SiteGraph::after,
        [](const Site &site, bool is_fenced) {
          return is_fenced && is_atomic(site) && site.access == AccessKind::AtomicUpdate;
        },
        end);
  }

  // The objects that are released after the earlier access and before any site `end`, and those
  // that a third work-item can release once it has acquired one of them.
  [[nodiscard]] std::set<unsigned> objects_released(unsigned end = 0) const {
    std::set<unsigned> released;
    for (const unsigned update : releases_after(pair_.earlier, end))
      released.merge(objects_of(order_.at(update)));
    std::set<unsigned> relays;
    for (std::size_t known = 0; std::exchange(known, released.size()) != released.size();)
      for (unsigned load = 1; load <= order_.size(); ++load)
        if (tells_value(order_.at(load)) && touches(load, released) && relays.insert(load).second)
          for (const unsigned update : releases_after(load))
            if (may_wait(update, load))
              released.merge(objects_of(order_.at(update)));
    return released;
  }

  [[nodiscard]] bool may_wait(unsigned number, unsigned load) const {
    const std::optional<std::vector<SiteId>> &dependents = order_.at(load).dependents;
    return !dependents || std::ranges::any_of(graph_.ids_of(number), [&](const SiteId &id) {
      return std::ranges::binary_search(*dependents, id);
    });
  }

  [[nodiscard]] bool touches(unsigned number, const std::set<unsigned> &objects) const {
    return std::ranges::any_of(objects_of(order_.at(number)),
                               [&](unsigned id) { return objects.contains(id); });
  }

  // Different groups share only global memory.
  [[nodiscard]] std::set<unsigned> objects_of(const Site &site) const {
    std::set<unsigned> objects;
    for (unsigned id = 0; id < manifest_.objects.size(); ++id)
      if (may_touch(site, id) && (pair_.same_group || manifest_.objects[id].space == Space::Global))
        objects.insert(id);
    return objects;
  }

  // Within a group, a conflict never spans a barrier that has the fence.
  [[nodiscard]] bool ends_search(const Site &site) const {
    return pair_.same_group && site.kind == Site::Kind::Barrier && fences(site, pair_.space);
  }

  // The sites on the way from `start` that `accepts` picks. It ends at `end`, once past a fence.
  [[nodiscard]] std::vector<unsigned> sites_met(unsigned start, Neighbours neighbours,
                                                bool (*accepts)(const Site &, bool),
                                                unsigned end = 0) const {
    static const Site no_site{.kind = Site::Kind::Call};
    std::vector<unsigned> met;
    using Step = std::pair<unsigned, bool>; // A node, and whether a fence has been passed.
    std::set<Step> seen;
    std::vector<Step> pending{{start, false}};
    while (!pending.empty()) {
      const auto [from, was_fenced] = pending.back();
      pending.pop_back();
      for (const unsigned node : (graph_.*neighbours)(from)) {
        const Site &site = node <= order_.size() ? order_.at(node) : no_site;
        const bool is_fenced = was_fenced || fences(site, pair_.space);
        if (ends_search(site) || (node == end && is_fenced) ||
            !seen.emplace(node, is_fenced).second)
          continue;
        if (accepts(site, is_fenced))
          met.push_back(node);
        pending.emplace_back(node, is_fenced);
      }
    }
    return met;
  }

  const LaunchContext &launch_;
  const Manifest &manifest_;
  const SiteOrder &order_;
  SiteGraph graph_;
  const AccessPair &pair_;
};

} // namespace

bool is_atomic(const Site &site) {
  return site.kind == Site::Kind::Access &&
         (site.access == AccessKind::AtomicRead || site.access == AccessKind::AtomicUpdate);
}

bool may_touch(const Site &site, unsigned object) {
  return site.objects.empty() || std::ranges::count(site.objects, object) > 0;
}

bool fences(const Site &site, Space space) {
  return space == Space::Local ? site.fences.local : site.fences.global;
}

bool may_hand_off(const LaunchContext &launch, const AccessPair &pair) {
  // Most kernels have no atomic, and then their graph is not worth building.
  for (unsigned number = 1; number <= launch.order.size(); ++number)
    if (is_atomic(launch.order.at(number)))
      return Search(launch, pair).finds_hand_off();
  return false;
}

} // namespace kcheck

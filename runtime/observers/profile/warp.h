// Lines up the steps of a warp's lanes, as a device that runs them in lockstep would.
//
// Lanes do a thing together if they do it within the same calls, and in the same round of every
// loop around it. Where that happens more than once, as under a `goto`, their nth times go
// together.
#pragma once

#include "runtime/decode/trace.h"
#include "runtime/observers/profile/memory_model.h"

namespace kcheck {

// What the device's site numbers stand for in one kernel.
class SiteIndex {
public:
  struct Entry {
    const Site *site = nullptr;
    std::size_t tally = 0; // Index into Tallies::sites.
    unsigned frame = 0;
  };

  SiteIndex(const Manifest &manifest, const Kernel &kernel);
  // Without a site, for a number that names none.
  [[nodiscard]] Entry at(unsigned number) const {
    return number < entries_.size() ? entries_[number] : Entry();
  }

private:
  void add(const Manifest &manifest, std::span<const std::size_t> first_tallies, unsigned function,
           unsigned frame);

  std::vector<Entry> entries_;
};

// One evaluation of a branch, or one access, by the lanes that made it together.
struct WarpStep {
  unsigned number = 0;              // The branch's point, or the access's site.
  std::vector<LaneAccess> accesses; // None for a branch.
  std::optional<std::uint64_t> way; // That the last lane took.
  bool is_divergent = false;
};

struct LoopRun {
  unsigned point = 0;
  std::uint64_t trips = 0;
};

struct WarpSteps {
  std::vector<WarpStep> steps; // Only those that no lane could have joined after its trace was cut.
  std::vector<LoopRun> runs;   // Of single lanes; only those that were seen to end.
};

WarpSteps line_up(std::span<const ItemTrace> lanes, const Outline &outline, const SiteIndex &sites);

} // namespace kcheck

// The sums that a process keeps of one program while it is profiled. Their size never changes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace kcheck {

// Statistics of a set of numbers. All are 0 for an empty set.
struct Spread {
  std::uint64_t count = 0;
  std::uint64_t total = 0;
  std::uint64_t least = 0;
  std::uint64_t most = 0;

  void add(std::uint64_t value) { *this += {1, value, value, value}; }
  Spread &operator+=(const Spread &other) {
    if (other.count != 0)
      *this = {count + other.count, total + other.total,
               count == 0 ? other.least : std::min(least, other.least), std::max(most, other.most)};
    return *this;
  }
};

// What one access cost the warps that made it: bank cycles in local memory, segments in global.
struct AccessCost {
  std::uint64_t requests = 0;
  std::uint64_t cost = 0;
  std::uint64_t ideal = 0;
  std::uint64_t worst = 0; // The ways of one phase, or the segments of one request.

  AccessCost &operator+=(const AccessCost &other) {
    return *this = {requests + other.requests, cost + other.cost, ideal + other.ideal,
                    std::max(worst, other.worst)};
  }
};

struct LaunchTotals {
  std::uint64_t launches = 0;
  std::uint64_t work_groups = 0;
  std::uint64_t work_items = 0;
  std::uint64_t counted_launches = 0;
  std::uint64_t sampled_groups = 0;
  std::uint64_t cut_groups = 0;
  Spread nanoseconds;

  LaunchTotals &operator+=(const LaunchTotals &other) {
    launches += other.launches;
    work_groups += other.work_groups;
    work_items += other.work_items;
    counted_launches += other.counted_launches;
    sampled_groups += other.sampled_groups;
    cut_groups += other.cut_groups;
    nanoseconds += other.nanoseconds;
    return *this;
  }
};

enum class Lack : std::uint8_t { Time, Counts };

struct KernelTally {
  struct Gap {
    std::uint64_t launches;
    Lack lack;
    std::array<char, 247> reason; // Ends at a zero.
  };

  LaunchTotals totals;
  std::array<Gap, 8> gaps;

  void add_gap(Lack lack, std::string_view reason);
};

struct PointTally {
  std::uint64_t reached;
  std::uint64_t held;
  // The rest is of the sample.
  std::uint64_t evaluations; // Of a branch, by a warp.
  std::uint64_t divergent;
  Spread trips; // Of a loop, by a work-item.
};

// A generic pointer may lead to either.
struct SiteTally {
  AccessCost local;
  AccessCost global;
};

// In the manifest's order. Sites are those of each function in turn.
struct Tallies {
  std::span<KernelTally> kernels;
  std::span<PointTally> points;
  std::span<SiteTally> sites;
};

} // namespace kcheck

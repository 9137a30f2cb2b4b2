// From a program's tallies, which are by point and by site, to its lines.
#include "runtime/profile/profile.h"
#include "runtime/profile/source_lines.h"

#include <cstring>

namespace kcheck {
namespace {

const char *access_name(AccessKind kind) {
  return kind == AccessKind::Read || kind == AccessKind::AtomicRead ? "read"
         : kind == AccessKind::Write                                ? "write"
                                                                    : "update";
}

KernelProfile profile_of(const KernelTally &tally) {
  KernelProfile kernel{tally.totals};
  std::array known{tally.totals.nanoseconds.count, tally.totals.counted_launches}; // By Lack.
  for (const KernelTally::Gap &gap : tally.gaps) {
    if (gap.launches == 0)
      continue;
    kernel.gaps[{gap.lack, {gap.reason.data(), strnlen(gap.reason.data(), gap.reason.size())}}] +=
        gap.launches;
    known.at(static_cast<unsigned>(gap.lack)) += gap.launches;
  }
  for (const Lack lack : {Lack::Time, Lack::Counts})
    if (const auto accounted = known[static_cast<unsigned>(lack)];
        accounted < tally.totals.launches)
      kernel.gaps[{lack, "the launch failed, or the process ended before it did"}] =
          tally.totals.launches - accounted;
  return kernel;
}

class Summariser {
public:
  Summariser(const Manifest &manifest, const Tallies &tallies)
      : manifest_(manifest), tallies_(tallies), places_(manifest) {}

  Profile make(const DeviceModel &model) {
    Profile profile{model};
    for (std::size_t index = 0; index < manifest_.kernels.size(); ++index)
      profile.kernels[id_of(manifest_.kernels[index])] = profile_of(tallies_.kernels[index]);
    add_points();
    add_sites();
    profile.sources = places_.finish();
    for (auto &[index, counts] : counts_) {
      profile.sources[index].calls = std::move(counts.calls);
      profile.sources[index].lines = std::move(counts.lines);
    }
    return profile;
  }

private:
  KernelId id_of(const Kernel &kernel) {
    if (manifest_.sources.empty())
      return {.name = kernel.name};
    const auto [source, line] = places_.find(kernel.declared);
    return {source, line, kernel.name};
  }

  void add_points() {
    const std::vector<Point> &points = manifest_.outline.points;
    std::vector<std::uint64_t> trips(points.size());
    for (std::size_t index = 0; index < points.size(); ++index)
      if (points[index].kind == Point::Kind::Round && points[index].loop)
        trips.at(*points[index].loop) += tallies_.points[index].reached;

    // By source, line and function: that of the statement which ran most, or failing any, of a
    // condition.
    std::map<std::tuple<std::size_t, unsigned, unsigned>, std::pair<bool, std::uint64_t>> highest;
    for (std::size_t index = 0; index < points.size(); ++index) {
      using enum Point::Kind;
      const Point &point = points[index];
      const PointTally &tally = tallies_.points[index];
      if (point.kind == Round || point.kind == Exit || point.kind == Test || point.kind == Advance)
        continue;
      const auto [source, number] = places_.find(point.place.at);
      auto &count = highest[{source, number, point.function}];
      count = std::max(count, {point.kind == Entry || point.kind == Statement || point.kind == Loop,
                               tally.reached});
      LineProfile &line = counts_[source].lines[number];
      const Spot spot{point.place.at.column, point.keyword};
      if (point.kind == Entry)
        counts_[source].calls[{number, manifest_.functions.at(point.function).name}] +=
            tally.reached;
      else if (point.kind == Loop)
        add_apart(line.loops, spot, {tally.reached, trips[index], tally.trips});
      else if (point.kind == Branch)
        add_apart(line.branches, spot,
                  {tally.reached, tally.held, tally.evaluations, tally.divergent});
    }
    for (const auto &[place, count] : highest)
      counts_[std::get<0>(place)].lines[std::get<1>(place)].count += count.second;
  }

  // An access on a later line of its statement is shown with the line that the statement counts at.
  void add_access(const Site &site, bool is_local, const AccessCost &cost) {
    if (cost.requests == 0)
      return;
    const auto [source, number] = places_.find(site.place.at);
    std::map<unsigned, LineProfile> &lines = counts_[source].lines;
    const auto after = lines.upper_bound(number);
    const auto line = after != lines.begin() ? std::prev(after) : lines.try_emplace(number).first;
    line->second.accesses[{line->first == number ? site.place.at.column : 0, site.text,
                           access_name(site.access), is_local}] += cost;
  }

  void add_sites() {
    auto tally = tallies_.sites.begin();
    for (const Function &function : manifest_.functions)
      for (const Site &site : function.sites) {
        add_access(site, true, tally->local);
        add_access(site, false, tally->global);
        ++tally;
      }
  }

  const Manifest &manifest_;
  const Tallies &tallies_;
  SourceLines places_;
  std::map<std::size_t, SourceProfile> counts_;
};

} // namespace

Profile summarise(const Manifest &manifest, const Tallies &tallies, const DeviceModel &model) {
  return Summariser(manifest, tallies).make(model);
}

} // namespace kcheck

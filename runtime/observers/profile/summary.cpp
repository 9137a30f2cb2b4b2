// From a program's tallies, which are by point and by site, to its lines.
#include "runtime/observers/profile/profile.h"
#include "runtime/observers/profile/source_lines.h"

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
  enum class Priority : std::uint8_t { Access, Header, Statement };
  using Count = std::pair<Priority, std::uint64_t>;

  KernelId id_of(const Kernel &kernel) {
    if (manifest_.sources.empty())
      return {.name = kernel.name};
    const auto [source, line] = places_.find(kernel.declared);
    return {source, line, kernel.name};
  }

  // Within one function, a line has the highest count among those of the highest priority.
  LineProfile &count_at(const Position &at, unsigned function, Count count) {
    const auto [source, number] = places_.find(at);
    LineProfile &line = counts_[source].lines[number];
    Count &highest = highest_[{source, number, function}];
    line.count -= highest.second;
    highest = std::max(highest, count);
    line.count += highest.second;
    return line;
  }

  void add_point(const Point &point, const PointTally &tally, std::uint64_t trips) {
    using enum Point::Kind;
    const Position &at = point.place.at;
    const Priority priority =
        point.kind == Branch || point.kind == Advance ? Priority::Header : Priority::Statement;
    LineProfile &line = count_at(at, point.function, {priority, tally.reached});
    std::uint64_t &from_here = by_offset_[{point.function, at.source, at.offset}];
    from_here = std::max(from_here, tally.reached);
    if (point.kind == Entry) {
      const auto [source, number] = places_.find(at);
      counts_[source].calls[{number, manifest_.functions.at(point.function).name}] += tally.reached;
    } else if (point.kind == Loop) {
      add_apart(line.loops, {at.column, point.keyword}, {tally.reached, trips, tally.trips});
    } else if (point.kind == Branch) {
      add_apart(line.branches, {at.column, point.keyword},
                {tally.reached, tally.held, tally.evaluations, tally.divergent});
    }
  }

  void add_points() {
    using enum Point::Kind;
    const std::vector<Point> &points = manifest_.outline.points;
    std::vector<std::uint64_t> trips(points.size());
    for (std::size_t index = 0; index < points.size(); ++index)
      if (points[index].kind == Round && points[index].loop)
        trips.at(*points[index].loop) += tallies_.points[index].reached;
    for (std::size_t index = 0; index < points.size(); ++index)
      if (const Point::Kind kind = points[index].kind;
          kind != Round && kind != Exit && kind != Test)
        add_point(points[index], tallies_.points[index], trips[index]);
  }

  // An access on a later line of its statement gives that line the statement's count.
  void add_access(const Site &site, unsigned function, const SiteTally &tally) {
    const Position &at = site.place.at;
    const auto after = by_offset_.upper_bound({function, at.source, at.offset});
    const std::uint64_t count = after == by_offset_.begin() ? 0 : std::prev(after)->second;
    LineProfile &line = count_at(at, function, {Priority::Access, count});
    for (const auto &[is_local, cost] : {std::pair{true, tally.local}, {false, tally.global}})
      if (cost.requests > 0)
        line.accesses[{at.column, site.text, access_name(site.access), is_local}] += cost;
  }

  void add_sites() {
    auto tally = tallies_.sites.begin();
    for (unsigned function = 0; function < manifest_.functions.size(); ++function)
      for (const Site &site : manifest_.functions[function].sites) {
        if (site.kind == Site::Kind::Access)
          add_access(site, function, *tally);
        ++tally;
      }
  }

  const Manifest &manifest_;
  const Tallies &tallies_;
  SourceLines places_;
  std::map<std::size_t, SourceProfile> counts_;
  std::map<std::tuple<std::size_t, unsigned, unsigned>, Count> highest_; // Source, line, function.
  std::map<std::array<unsigned, 3>, std::uint64_t> by_offset_; // Function, source, offset.
};

} // namespace

Profile summarise(const Manifest &manifest, const Tallies &tallies, const DeviceModel &model) {
  return Summariser(manifest, tallies).make(model);
}

} // namespace kcheck

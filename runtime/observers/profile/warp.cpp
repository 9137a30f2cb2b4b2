#include "runtime/observers/profile/warp.h"

#include <unordered_map>
#include <utility>

namespace kcheck {
namespace {

constexpr unsigned kernel_frame = 1;
constexpr unsigned none = ~0U;
// No type that a device holds in a variable is larger.
constexpr std::uint64_t longest_access = 1 << 16;

// A moment in the warp's run: a call, a loop's run or round, a branch or an access. Each is the
// child of the call or round in which it happens.
using Moment = unsigned;

class Moments {
public:
  enum class Kind : std::uint8_t { Call, Loop, Round, Branch, Access, Repeat };

  struct Details {
    unsigned last_lane = none;
    Moment last_repeat = 0; // That this lane has had.
    unsigned cut_lanes = 0; // That came here.
    unsigned step = none;
  };

  // A lane's visits must all come before the next lane's.
  Moment visit(Moment parent, Kind kind, unsigned number, unsigned lane) {
    const Moment first = child(parent, kind, number);
    const Moment visited = std::exchange(details_[first].last_lane, lane) == lane
                               ? child(details_[first].last_repeat, Kind::Repeat, 0)
                               : first;
    return details_[first].last_repeat = visited;
  }

  Details &operator[](Moment moment) { return details_[moment]; }

private:
  Moment child(Moment parent, Kind kind, unsigned number) {
    const std::uint64_t key =
        std::uint64_t{parent} << 32 | number << 3 | static_cast<unsigned>(kind);
    const auto [found, is_new] = children_.try_emplace(key, details_.size());
    if (is_new)
      details_.emplace_back();
    return found->second;
  }

  std::vector<Details> details_{1}; // The first is the kernel's call.
  std::unordered_map<std::uint64_t, Moment> children_;
};

class Warp {
public:
  Warp(const Outline &outline, const SiteIndex &sites) : outline_(outline), sites_(sites) {}

  void add_lane(const ItemTrace &trace) {
    lane_ = paths_.size();
    paths_.emplace_back();
    scopes_ = {{.frame = kernel_frame}};
    for (std::span rest(trace.events); !rest.empty(); rest = rest.subspan(1))
      if (rest[0].kind == TraceEvent::Kind::Step)
        step(rest[0]);
      else if (rest[0].kind == TraceEvent::Kind::Branch)
        branch(rest[0], rest.subspan(1));
      else if (rest[0].kind == TraceEvent::Kind::Access)
        access(rest[0]);
    if (!trace.is_cut)
      return keep_scopes(1);
    ++cut_lanes_;
    for (const Moment moment : paths_.back())
      ++moments_[moment].cut_lanes;
  }

  // Keeps only steps that every cut lane is known to have passed, since it might have joined
  // others.
  WarpSteps finish() {
    WarpSteps whole{.runs = std::move(runs_)};
    for (std::vector<Moment> &path : paths_) {
      while (!path.empty() && moments_[path.back()].cut_lanes != cut_lanes_)
        path.pop_back();
      for (const Moment moment : path)
        if (const unsigned step = std::exchange(moments_[moment].step, none); step != none)
          whole.steps.push_back(std::move(steps_[step]));
    }
    return whole;
  }

private:
  using enum Moments::Kind;

  // A call, or a run of a loop.
  struct Scope {
    unsigned frame = 0;
    std::optional<unsigned> loop;
    Moment now = 0;
    std::uint64_t trips = 0;
  };

  Moment visit(Moments::Kind kind, unsigned number) {
    return paths_.back().emplace_back(moments_.visit(scopes_.back().now, kind, number, lane_));
  }

  WarpStep &join(Moments::Kind kind, unsigned number) {
    unsigned &step = moments_[visit(kind, number)].step;
    if (step == none) {
      step = steps_.size();
      steps_.push_back({number});
    }
    return steps_[step];
  }

  void keep_scopes(std::size_t count) {
    for (; scopes_.size() > count; scopes_.pop_back())
      if (scopes_.back().loop)
        runs_.push_back({*scopes_.back().loop, scopes_.back().trips});
  }

  // Whether there is a scope that `fits`, which is then the innermost.
  bool return_to(const auto &fits) {
    const auto found = std::find_if(scopes_.rbegin(), scopes_.rend(), fits);
    if (found == scopes_.rend())
      return false;
    keep_scopes(scopes_.rend() - found);
    return true;
  }

  void return_to_frame(unsigned frame) {
    return_to([&](const Scope &scope) { return scope.frame == frame; });
  }

  void enter_loop(unsigned frame, unsigned point) {
    scopes_.push_back({frame, point, visit(Loop, point)});
  }

  // A `goto` or a `case` may lead into a loop past its start.
  void move_into(unsigned frame, std::optional<unsigned> loop) {
    if (return_to([&](const Scope &scope) { return scope.frame == frame && scope.loop == loop; }) ||
        !loop)
      return;
    move_into(frame, outline_.points[*loop].loop);
    enter_loop(frame, *loop);
  }

  void step(const TraceEvent &event) {
    const Point &point = outline_.points[event.number];
    const unsigned frame = event.object;
    if (point.kind == Point::Kind::Entry && frame != kernel_frame) {
      return_to_frame(sites_.at(frame - 1).frame);
      return scopes_.push_back({.frame = frame, .now = visit(Call, frame)});
    }
    move_into(frame, point.loop);
    if (point.kind == Point::Kind::Loop) {
      enter_loop(frame, event.number);
    } else if (point.kind == Point::Kind::Round) {
      scopes_.back().now = visit(Round, 0);
      ++scopes_.back().trips;
    }
  }

  void branch(const TraceEvent &event, std::span<const TraceEvent> later) {
    move_into(event.object, outline_.points[event.number].loop);
    std::uint64_t way = event.bits;
    // Values that differ may well lead to one case.
    if (outline_.points[event.number].keyword == "switch") {
      const auto next = std::ranges::find(later, TraceEvent::Kind::Step, &TraceEvent::kind);
      if (next == later.end())
        return;
      way = next->number;
    }
    WarpStep &step = join(Branch, event.number);
    step.is_divergent |= step.way.value_or(way) != way;
    step.way = way;
  }

  void access(const TraceEvent &event) {
    const SiteIndex::Entry entry = sites_.at(event.number);
    if (entry.site == nullptr || entry.site->by_whole_group || event.offset < 0 ||
        event.bits == 0 || event.bits > longest_access)
      return;
    return_to_frame(entry.frame);
    join(Access, event.number)
        .accesses.push_back(
            {lane_, event.object, static_cast<std::uint64_t>(event.offset), event.bits});
  }

  const Outline &outline_;
  const SiteIndex &sites_;
  Moments moments_;
  std::vector<WarpStep> steps_;
  std::vector<LoopRun> runs_;
  std::vector<std::vector<Moment>> paths_; // By lane.
  unsigned cut_lanes_ = 0;
  unsigned lane_ = 0;
  std::vector<Scope> scopes_; // Of that lane.
};

} // namespace

SiteIndex::SiteIndex(const Manifest &manifest, const Kernel &kernel)
    : entries_(kernel_frame + manifest.functions.at(kernel.function).span) {
  std::vector<std::size_t> first_tallies{0};
  for (const Function &function : manifest.functions)
    first_tallies.push_back(first_tallies.back() + function.sites.size());
  add(manifest, first_tallies, kernel.function, kernel_frame);
}

void SiteIndex::add(const Manifest &manifest, std::span<const std::size_t> first_tallies,
                    unsigned function, unsigned frame) {
  for (std::size_t tally = first_tallies[function];
       const Site &site : manifest.functions[function].sites) {
    entries_.at(frame + site.number) = {&site, tally++, frame};
    if (site.kind == Site::Kind::Call)
      add(manifest, first_tallies, site.callee, frame + site.number + 1);
  }
}

WarpSteps line_up(std::span<const ItemTrace> lanes, const Outline &outline,
                  const SiteIndex &sites) {
  Warp warp(outline, sites);
  for (const ItemTrace &lane : lanes)
    warp.add_lane(lane);
  return warp.finish();
}

} // namespace kcheck

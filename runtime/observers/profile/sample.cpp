#include "runtime/observers/profile/sample.h"

#include "runtime/observers/profile/warp.h"

namespace kcheck {
namespace {

void add_access(const WarpStep &step, AccessKind kind, const Manifest &manifest,
                const DeviceModel &model, SiteTally &tally) {
  const auto those_in = [&](Space space) {
    std::vector<LaneAccess> request = step.accesses;
    std::erase_if(request, [&](const LaneAccess &access) {
      return manifest.objects[access.object].space != space;
    });
    return request;
  };
  if (const auto request = those_in(Space::Local); !request.empty())
    tally.local += bank_cost(request, kind, model);
  if (const auto request = those_in(Space::Global); !request.empty())
    tally.global += segment_cost(request, model);
}

void add_warp(const WarpSteps &warp, const Manifest &manifest, const SiteIndex &sites,
              const DeviceModel &model, const Tallies &tallies) {
  for (const LoopRun &run : warp.runs)
    tallies.points[run.point].trips.add(run.trips);
  for (const WarpStep &step : warp.steps)
    if (step.way) {
      ++tallies.points[step.number].evaluations;
      tallies.points[step.number].divergent += step.is_divergent ? 1 : 0;
    } else {
      const SiteIndex::Entry entry = sites.at(step.number);
      add_access(step, entry.site->access, manifest, model, tallies.sites[entry.tally]);
    }
}

} // namespace

void add_trace(const Trace &trace, const Manifest &manifest, const Kernel &kernel,
               const DeviceModel &model, const Tallies &tallies) {
  for (std::size_t point = 0; point < trace.counts.size(); ++point) {
    tallies.points[point].reached += trace.counts[point].reached;
    tallies.points[point].held += trace.counts[point].held;
  }
  if (trace.groups.empty())
    return;
  const SiteIndex sites(manifest, kernel);
  LaunchTotals &totals = tallies.kernels[&kernel - manifest.kernels.data()].totals;
  for (const GroupTrace &group : trace.groups) {
    ++totals.sampled_groups;
    totals.cut_groups += std::ranges::any_of(group.items, &ItemTrace::is_cut) ? 1 : 0;
    for (std::span rest(group.items); !rest.empty();) {
      const std::span lanes = rest.first(std::min<std::size_t>(model.lanes, rest.size()));
      add_warp(line_up(lanes, manifest.outline, sites), manifest, sites, model, tallies);
      rest = rest.subspan(lanes.size());
    }
  }
}

} // namespace kcheck

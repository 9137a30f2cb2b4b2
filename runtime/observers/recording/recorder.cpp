// Which group is wanted may be known only once a launch has ended. So its memory is copied first,
// and if the group that was traced is the wrong one, the launch runs again on the copies.
#include "runtime/common/os/process.h"
#include "runtime/common/support/files.h"
#include "runtime/observers/observers.h"
#include "runtime/observers/recording/snapshot.h"
#include "runtime/observers/recording/stops.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck {
namespace {

using Choice = Recording::Choice;

// How well a group suits what the user asked for. Lower is better.
enum class Rank : std::uint8_t { Wanted, Warning, AnyGroup, Nothing };

// The work-item whose group is to be recorded, and why.
struct Target {
  Rank rank = Rank::Nothing;
  Choice choice = Choice::FirstGroup;
  WorkItem item{};
};

// What one run of a launch left.
struct TracedRun {
  Trace trace;
  std::vector<Finding> findings;
  bool has_ended = false;
};

Target target_before(const Settings &settings, const LaunchRange &range) {
  if (settings.item)
    return {Rank::Wanted, Choice::Item, *settings.item};
  const bool chooses_by_condition = std::ranges::any_of(
      settings.insight.watches, [](const Watch &watch) { return watch.expression.empty(); });
  return {chooses_by_condition ? Rank::Nothing : Rank::AnyGroup, Choice::FirstGroup, range.offset};
}

Target target_after(const TracedRun &run, Target target) {
  if (run.trace.chosen && target.choice != Choice::Item)
    return {Rank::Wanted, Choice::Condition, *run.trace.chosen};
  if (target.rank != Rank::AnyGroup)
    return target;
  for (const Finding &finding : run.findings) {
    const Rank rank = finding.severity == Severity::Error ? Rank::Wanted : Rank::Warning;
    if (const auto item = finding.facts.find("work_item");
        item != finding.facts.end() && rank < target.rank)
      target = {rank, Choice::Finding, std::get<WorkItem>(item->second)};
  }
  return target;
}

// Whether the run has the target's group. If so, the recording gets it.
bool fill(Recording &recording, TracedRun &run, const Target &target) {
  if (run.trace.groups.empty())
    return false;
  recording.range.local = run.trace.local_size;
  recording.group = std::move(run.trace.groups.front());
  run.trace.groups.clear();
  recording.choice = target.choice;
  const std::optional<std::uint32_t> local = local_id_of(recording, target.item);
  recording.item = local.value_or(0);
  const auto was_chosen = [](const ItemTrace &item) {
    return std::ranges::count(item.events, TraceEvent::Kind::Chosen, &TraceEvent::kind) != 0;
  };
  const std::vector<ItemTrace> &items = recording.group.items;
  if (const auto chosen = std::ranges::find_if(items, was_chosen);
      target.choice == Choice::Condition && chosen != items.end())
    recording.item = chosen - items.begin();
  return local.has_value();
}

// A launch that the host waits for, and so can run again.
struct AwaitedLaunch {
  Target target;
  Recording recording;
  std::shared_ptr<TracedRun> run = std::make_shared<TracedRun>();
  std::optional<DryRun> dry_run;
  InitMaps init_maps;
  std::string why_no_copies;
};

class Recorder final : public LaunchObserver {
public:
  using LaunchObserver::LaunchObserver;

  // Whether this launch could give a better recording than the process has.
  bool needs_trace(const Launch &launch) override {
    const LaunchRange &range = launch.call.range;
    for (std::size_t d = 0; session_.settings.item && d < range.global.size(); ++d)
      if ((*session_.settings.item)[d] - range.offset[d] >= range.global[d])
        return false;
    return best_rank_ != Rank::Wanted;
  }

  After before(Launch &launch) override {
    if (!launch.is_traced)
      return nullptr;
    const Target target = target_before(session_.settings, launch.call.range);
    Recording recording{.kernel = launch.form.kernel->kernel->name,
                        .launch = launch.number,
                        .range = launch.call.range,
                        .objects = describe_objects(launch)};
    if (target.rank < best_rank_)
      launch.trace = order_for(target, launch.call.range);
    if (!session_.host.may_wait()) {
      launch.on_results.push_back(keeping_traced_group(target, std::move(recording)));
      return nullptr;
    }
    const auto awaited =
        std::make_shared<AwaitedLaunch>(AwaitedLaunch{target, std::move(recording)});
    try {
      awaited->init_maps = awaited->dry_run.emplace(session_.backend, launch).copy_init_maps();
      awaited->dry_run->hold_back(launch);
    } catch (const std::runtime_error &error) {
      awaited->dry_run.reset();
      awaited->why_no_copies = error.what();
    }
    launch.on_results.push_back(keeping_run(awaited->run));
    return [this, &launch, awaited](const Enqueued &enqueued) {
      session_.await(enqueued.checked->last_event());
      if (awaited->run->has_ended)
        keep_best(launch, *awaited);
    };
  }

private:
  [[nodiscard]] TraceOrder order_for(const Target &target, const LaunchRange &range) const {
    TraceOrder order{.groups = 1, .bytes = session_.settings.trace_bytes};
    std::ranges::transform(target.item, range.offset, order.item.begin(), std::minus());
    return order;
  }

  [[nodiscard]] TracedRun run_of(const CheckedLaunch &launch, const LaunchResults &results) const {
    TracedRun run{.trace = read_trace(launch.manifest(), *launch.kernel, launch.range, launch.plan,
                                      launch.state()),
                  .has_ended = true};
    for (const Finding &finding : results.findings)
      if (!session_.reporter.hides(finding))
        run.findings.emplace_back(finding).launch = launch.number;
    return run;
  }

  [[nodiscard]] ResultsCallback keeping_run(const std::shared_ptr<TracedRun> &run) const {
    return [this, run](const CheckedLaunch &launch, const LaunchResults &results) {
      *run = run_of(launch, results);
    };
  }

  // Where the host may not wait, the group that was traced has to do.
  ResultsCallback keeping_traced_group(const Target &before, Recording recording) {
    return [this, before, recording = std::move(recording)](const CheckedLaunch &launch,
                                                            const LaunchResults &results) mutable {
      TracedRun run = run_of(launch, results);
      Target target = target_after(run, before);
      recording.findings = run.findings;
      if (!fill(recording, run, target)) {
        target = before;
        recording.choice = before.choice;
      }
      if (target.rank < best_rank_ && !recording.group.items.empty())
        save(recording, launch.manifest(), target.rank);
    };
  }

  void keep_best(const Launch &launch, AwaitedLaunch &awaited) try {
    const Target target = target_after(*awaited.run, awaited.target);
    if (target.rank >= best_rank_)
      return;
    Recording &recording = awaited.recording;
    recording.findings = awaited.run->findings;
    const Snapshot snapshot(session_.backend, launch, awaited.dry_run ? &*awaited.dry_run : nullptr,
                            recording.objects);
    if (!fill(recording, *awaited.run, target))
      run_again(launch, awaited, target);
    snapshot.give_to(recording);
    save(recording, launch.form.kernel->manifest(), target.rank);
  } catch (const std::exception &error) {
    session_.reporter.record(Unchecked{
        .kernel = launch.kernel.name,
        .reason = fmt::format("the work-group to debug was not recorded: {}", error.what()),
        .launch_is_counted = true});
  }

  void run_again(Launch launch, AwaitedLaunch &awaited, const Target &target) {
    if (!awaited.dry_run)
      throw std::runtime_error(
          fmt::format("the launch cannot be run again, because {}; try --item {},{},{}",
                      awaited.why_no_copies, target.item[0], target.item[1], target.item[2]));
    launch.trace = order_for(target, launch.call.range);
    awaited.dry_run->redirect(launch);
    session_.await(run_unreported(session_, launch, awaited.init_maps, keeping_run(awaited.run))
                       ->last_event());
    if (!fill(awaited.recording, *awaited.run, target))
      throw std::runtime_error("it left no steps; --trace-buffer may be too small");
  }

  void save(Recording &recording, const Manifest &manifest, Rank rank) {
    recording.manifest = manifest;
    place_findings(recording);
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    replace_file(session_.settings.journal_dir / fmt::format("{}-{:020}-{}{}",
                                                             static_cast<int>(rank), now,
                                                             os::process_id(), recording_extension),
                 encode(recording));
    best_rank_ = std::min(best_rank_.load(), rank);
  }

  std::atomic<Rank> best_rank_ = Rank::Nothing;
};

} // namespace

std::unique_ptr<LaunchObserver> make_recorder(Session &session) {
  return std::make_unique<Recorder>(session);
}

} // namespace kcheck

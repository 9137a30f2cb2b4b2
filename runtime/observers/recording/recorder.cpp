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

// Lower is better.
enum class Rank : std::uint8_t { Wanted, Warning, AnyGroup, Nothing };

struct Wish {
  Rank rank = Rank::Nothing;
  Choice choice = Choice::FirstGroup;
  WorkItem item{};
};

// What one run of a launch left.
struct Take {
  Trace trace;
  std::vector<Finding> findings;
  bool has_ended = false;
};

Wish wish_before(const Settings &settings, const LaunchRange &range) {
  if (settings.item)
    return {Rank::Wanted, Choice::Item, *settings.item};
  const bool chooses_by_condition = std::ranges::any_of(
      settings.insight.watches, [](const Watch &watch) { return watch.expression.empty(); });
  return {chooses_by_condition ? Rank::Nothing : Rank::AnyGroup, Choice::FirstGroup, range.offset};
}

Wish wish_after(const Take &take, Wish wish) {
  if (take.trace.chosen && wish.choice != Choice::Item)
    return {Rank::Wanted, Choice::Condition, *take.trace.chosen};
  if (wish.rank != Rank::AnyGroup)
    return wish;
  for (const Finding &finding : take.findings) {
    const Rank rank = finding.severity == Severity::Error ? Rank::Wanted : Rank::Warning;
    if (const auto item = finding.facts.find("work_item");
        item != finding.facts.end() && rank < wish.rank)
      wish = {rank, Choice::Finding, std::get<WorkItem>(item->second)};
  }
  return wish;
}

// Whether the take has the wish's group. If so, the recording gets it.
bool fill(Recording &recording, Take &take, const Wish &wish) {
  if (take.trace.groups.empty())
    return false;
  recording.range.local = take.trace.local_size;
  recording.group = std::move(take.trace.groups.front());
  take.trace.groups.clear();
  recording.choice = wish.choice;
  const std::optional<std::uint32_t> local = local_id_of(recording, wish.item);
  recording.item = local.value_or(0);
  const auto was_chosen = [](const ItemTrace &item) {
    return std::ranges::count(item.events, TraceEvent::Kind::Chosen, &TraceEvent::kind) != 0;
  };
  const std::vector<ItemTrace> &items = recording.group.items;
  if (const auto chosen = std::ranges::find_if(items, was_chosen);
      wish.choice == Choice::Condition && chosen != items.end())
    recording.item = chosen - items.begin();
  return local.has_value();
}

// A launch that the host waits for, and so can run again.
struct AwaitedLaunch {
  Wish wish;
  Recording recording;
  std::shared_ptr<Take> take = std::make_shared<Take>();
  std::optional<DryRun> dry_run;
  InitMaps init_maps;
  std::string why_no_copies;
};

class Recorder final : public LaunchObserver {
public:
  explicit Recorder(Session &session) : session_(session) {}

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
    const Wish wish = wish_before(session_.settings, launch.call.range);
    Recording recording{.kernel = launch.form.kernel->kernel->name,
                        .launch = launch.number,
                        .range = launch.call.range,
                        .objects = describe_objects(launch)};
    if (wish.rank < best_rank_)
      launch.trace = order_for(wish, launch.call.range);
    if (!session_.host.may_wait()) {
      launch.on_results.push_back(keeping_traced_group(wish, std::move(recording)));
      return nullptr;
    }
    const auto awaited = std::make_shared<AwaitedLaunch>(AwaitedLaunch{wish, std::move(recording)});
    try {
      awaited->init_maps = awaited->dry_run.emplace(session_.backend, launch).copy_init_maps();
      awaited->dry_run->hold_back(launch);
    } catch (const std::runtime_error &error) {
      awaited->dry_run.reset();
      awaited->why_no_copies = error.what();
    }
    launch.on_results.push_back(taking(awaited->take));
    return [this, &launch, awaited](const Enqueued &enqueued) {
      session_.await(enqueued.checked->last_event());
      if (awaited->take->has_ended)
        keep_best(launch, *awaited);
    };
  }

private:
  [[nodiscard]] TraceOrder order_for(const Wish &wish, const LaunchRange &range) const {
    TraceOrder order{.groups = 1, .bytes = session_.settings.trace_bytes};
    std::ranges::transform(wish.item, range.offset, order.item.begin(), std::minus());
    return order;
  }

  [[nodiscard]] Take take_of(const CheckedLaunch &launch, const LaunchResults &results) const {
    Take take{.trace = read_trace(launch.manifest(), *launch.kernel, launch.range, launch.plan,
                                  launch.state()),
              .has_ended = true};
    for (const Finding &finding : results.findings)
      if (!session_.reporter.hides(finding))
        take.findings.emplace_back(finding).launch = launch.number;
    return take;
  }

  [[nodiscard]] ResultsCallback taking(const std::shared_ptr<Take> &take) const {
    return [this, take](const CheckedLaunch &launch, const LaunchResults &results) {
      *take = take_of(launch, results);
    };
  }

  // Where the host may not wait, the group that was traced has to do.
  ResultsCallback keeping_traced_group(const Wish &before, Recording recording) {
    return [this, before, recording = std::move(recording)](const CheckedLaunch &launch,
                                                            const LaunchResults &results) mutable {
      Take take = take_of(launch, results);
      Wish wish = wish_after(take, before);
      recording.findings = take.findings;
      if (!fill(recording, take, wish)) {
        wish = before;
        recording.choice = before.choice;
      }
      if (wish.rank < best_rank_ && !recording.group.items.empty())
        save(recording, launch.manifest(), wish.rank);
    };
  }

  void keep_best(const Launch &launch, AwaitedLaunch &awaited) try {
    const Wish wish = wish_after(*awaited.take, awaited.wish);
    if (wish.rank >= best_rank_)
      return;
    Recording &recording = awaited.recording;
    recording.findings = awaited.take->findings;
    const Snapshot snapshot(session_.backend, launch, awaited.dry_run ? &*awaited.dry_run : nullptr,
                            recording.objects);
    if (!fill(recording, *awaited.take, wish))
      run_again(launch, awaited, wish);
    snapshot.give_to(recording);
    save(recording, launch.form.kernel->manifest(), wish.rank);
  } catch (const std::exception &error) {
    session_.reporter.record(Unchecked{
        .kernel = launch.kernel.name,
        .reason = fmt::format("the work-group to debug was not recorded: {}", error.what()),
        .launch_is_counted = true});
  }

  void run_again(Launch launch, AwaitedLaunch &awaited, const Wish &wish) {
    if (!awaited.dry_run)
      throw std::runtime_error(
          fmt::format("the launch cannot be run again, because {}; try --item {},{},{}",
                      awaited.why_no_copies, wish.item[0], wish.item[1], wish.item[2]));
    launch.trace = order_for(wish, launch.call.range);
    awaited.dry_run->redirect(launch);
    session_.await(
        run_unreported(session_, launch, awaited.init_maps, taking(awaited.take))->last_event());
    if (!fill(awaited.recording, *awaited.take, wish))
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

  Session &session_;
  std::atomic<Rank> best_rank_ = Rank::Nothing;
};

} // namespace

std::unique_ptr<LaunchObserver> make_recorder(Session &session) {
  return std::make_unique<Recorder>(session);
}

} // namespace kcheck

#include "runtime/opencl/debug/recorder.h"

#include "runtime/observers/recording/stops.h"
#include "runtime/opencl/debug/snapshot.h"
#include "runtime/opencl/launches/events.h"
#include "runtime/opencl/launches/turns.h"
#include "runtime/opencl/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace kcheck {
namespace {

using Choice = Recording::Choice;

// Lower is better.
enum class Rank : std::uint8_t { Wanted, Warning, AnyGroup, Nothing };

std::atomic<Rank> best_rank = Rank::Nothing;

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

bool chooses_by_condition() {
  return std::ranges::any_of(session().settings.insight.watches,
                             [](const Watch &watch) { return watch.expression.empty(); });
}

Wish wish_before(const LaunchRange &range) {
  if (const auto &item = session().settings.item)
    return {Rank::Wanted, Choice::Item, *item};
  return {chooses_by_condition() ? Rank::Nothing : Rank::AnyGroup, Choice::FirstGroup,
          range.offset};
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

TraceOrder order_for(const Wish &wish, const LaunchRange &range) {
  TraceOrder order{.groups = 1, .bytes = session().settings.trace_bytes};
  std::ranges::transform(wish.item, range.offset, order.item.begin(), std::minus());
  return order;
}

Take take_of(const LaunchInFlight &launch, const LaunchResults &results) {
  static const Suppressor suppressor(session().settings.suppression_files);
  Take take{.trace = read_trace(launch.twin->rewrite.manifest, *launch.kernel, launch.range,
                                launch.plan, {launch.state.get(), launch.plan.state_bytes}),
            .has_ended = true};
  for (const Finding &finding : results.findings)
    if (suppressor.hiding(finding).empty())
      take.findings.emplace_back(finding).launch = launch.number;
  return take;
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

void save(Recording &recording, const Twin &twin, Rank rank) {
  recording.manifest = twin.rewrite.manifest;
  place_findings(recording);
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  replace_file(session().settings.journal_dir / fmt::format("{}-{:020}-{}{}",
                                                            static_cast<int>(rank), now, getpid(),
                                                            recording_extension),
               encode(recording));
  best_rank = std::min(best_rank.load(), rank);
}

void await(const LaunchInFlight &launch) {
  if (cl_event read = launch.read_done.get())
    wait_in_turn(1, &read);
  catch_up();
}

class Recorder {
public:
  Recorder(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin,
           LaunchOrigin origin)
      : call_(call), kernel_(kernel), twin_(twin), origin_(std::move(origin)),
        wish_(wish_before(call.range())), recording_{.kernel = twin.kernel->name,
                                                     .launch = origin_.number,
                                                     .range = call.range(),
                                                     .objects = describe_objects(kernel, twin)} {
    if (wish_.rank < best_rank)
      origin_.trace = order_for(wish_, recording_.range);
  }

  // The host may not wait, so the group that was traced has to do.
  void launch_and_go_on() {
    origin_.on_results = [recording = recording_, before = wish_](
                             const LaunchInFlight &launch, const LaunchResults &results) mutable {
      Take take = take_of(launch, results);
      Wish wish = wish_after(take, before);
      recording.findings = take.findings;
      if (!fill(recording, take, wish)) {
        wish = before;
        recording.choice = before.choice;
      }
      if (wish.rank < best_rank && !recording.group.items.empty())
        save(recording, *launch.twin, wish.rank);
    };
    launch_twin(call_, kernel_, twin_, origin_);
  }

  void launch_and_wait() {
    try {
      rehearsal_.emplace(call_, kernel_, twin_);
    } catch (const std::runtime_error &error) {
      why_no_copies_ = error.what();
    }
    origin_.on_results = [take = take_](const LaunchInFlight &launch,
                                        const LaunchResults &results) {
      *take = take_of(launch, results);
    };
    await(*launch_twin(rehearsal_ ? rehearsal_->real_call() : call_, kernel_, twin_, origin_));
    try {
      if (take_->has_ended)
        keep_best();
    } catch (const std::exception &error) { // The kernel has run, and must not run again.
      session().reporter.record(Unchecked{
          .kernel = kernel_.name,
          .reason = fmt::format("the work-group to debug was not recorded: {}", error.what()),
          .launch_is_counted = true});
    }
  }

private:
  void keep_best() {
    const Wish wish = wish_after(*take_, wish_);
    if (wish.rank >= best_rank)
      return;
    recording_.findings = take_->findings;
    const Snapshot snapshot(rehearsal_ ? &*rehearsal_ : nullptr, *twin_.kernel, recording_.objects);
    if (!fill(recording_, *take_, wish))
      run_again(wish);
    snapshot.give_to(recording_);
    save(recording_, *twin_.twin, wish.rank);
  }

  void run_again(const Wish &wish) {
    if (!rehearsal_)
      throw std::runtime_error(
          fmt::format("the launch cannot be run again, because {}; try --item {},{},{}",
                      why_no_copies_, wish.item[0], wish.item[1], wish.item[2]));
    origin_.trace = order_for(wish, recording_.range);
    await(*rehearsal_->run(origin_));
    if (!fill(recording_, *take_, wish))
      throw std::runtime_error("it left no steps; --trace-buffer may be too small");
  }

  const LaunchCall &call_;
  ApplicationKernel &kernel_;
  const TwinKernel &twin_;
  LaunchOrigin origin_;
  Wish wish_;
  Recording recording_;
  std::shared_ptr<Take> take_ = std::make_shared<Take>();
  std::optional<Rehearsal> rehearsal_;
  std::string why_no_copies_;
};

} // namespace

bool wants_recording(const LaunchRange &range) {
  const Settings &settings = session().settings;
  if (settings.insight.purpose != Purpose::Debug || best_rank == Rank::Wanted)
    return false;
  for (std::size_t d = 0; settings.item && d < range.global.size(); ++d)
    if ((*settings.item)[d] - range.offset[d] >= range.global[d])
      return false;
  return true;
}

void launch_recorded(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin,
                     LaunchOrigin origin) {
  Recorder recorder(call, kernel, twin, std::move(origin));
  if (any_open_user_event() || is_inside_callback())
    recorder.launch_and_go_on();
  else
    recorder.launch_and_wait();
}

} // namespace kcheck

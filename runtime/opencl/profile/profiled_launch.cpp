#include "runtime/opencl/profile/profiled_launch.h"

#include "runtime/opencl/captures/captures.h"
#include "runtime/opencl/launches/events.h"
#include "runtime/opencl/launches/launch_stats.h"
#include "runtime/opencl/launches/rehearsal.h"
#include "runtime/opencl/launches/turns.h"
#include "runtime/opencl/profile/plain_file.h"
#include "runtime/opencl/profile/stopwatch.h"
#include "runtime/opencl/session.h"

namespace kcheck {
namespace {

// Each holds a copy of its buffers.
constexpr std::size_t most_waiting_rehearsals = 16;

struct Turn {
  std::recursive_mutex mutex;
};

bool may_wait() { return !any_open_user_event() && !is_inside_callback(); }

bool was_stopped(const LaunchInFlight &launch) { return launch.status().stopped != 0; }

// Why the kernel must not run without its checks; null if it may.
const char *danger_in(const LaunchInFlight &launch, const LaunchResults &results) {
  const auto is_fatal = [](const Finding &finding) { return finding.severity == Severity::Error; };
  if (was_stopped(launch))
    return "the launch was stopped, so it did not run without checks";
  if (std::ranges::any_of(results.findings, is_fatal) ||
      (launch.kernel->prints &&
       std::ranges::any_of(inspect_kernel(launch.twin->rewrite.manifest, *launch.kernel).findings,
                           is_fatal)))
    return "the launch has an error, so it did not run without checks";
  return nullptr;
}

class ProfiledLaunch {
public:
  ProfiledLaunch(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin,
                 LaunchOrigin origin, std::unique_lock<std::recursive_mutex> &lock)
      : call_(call), kernel_(kernel), twin_(twin), origin_(std::move(origin)), lock_(lock),
        account_(kernel, &twin) {}

  cl_int run() {
    // One launch at a time, on whichever thread and queue.
    std::unique_lock turn(immortal<Turn>().mutex, std::defer_lock);
    if (may_wait())
      unlocked([&] { turn.lock(); });
    waits_ = turn && may_wait();
    if (waits_)
      unlocked(await_times);
    order_trace();

    std::shared_ptr<LaunchInFlight> rehearsed;
    try {
      prepare_plain_kernel();
      rehearsed = rehearse();
    } catch (const std::runtime_error &error) {
      return count_alone(error.what());
    }
    account_for(*rehearsed);
    if (waits_)
      unlocked([&] { await(*rehearsed); });
    const cl_int status = *danger_ != nullptr ? run_twin_unseen() : run_plain(*rehearsed);
    if (status == CL_SUCCESS)
      capture_launch(call_, kernel_, twin_, origin_.number, rehearsed);
    return status;
  }

private:
  // A callback that the wait depends on may launch the same kernel.
  void unlocked(const auto &wait) {
    lock_.unlock();
    wait();
    lock_.lock();
  }

  static void await(LaunchInFlight &launch) {
    wait_in_turn(1, (launch.read_done ? launch.read_done : launch.kernel_done).receive());
    catch_up();
  }

  void order_trace() {
    const Settings &settings = session().settings;
    if (kernel_.program->is_own_twin || account_.takes_sample(call_.range()))
      origin_.trace = {.groups = static_cast<std::uint32_t>(settings.sampled_groups),
                       .bytes = settings.trace_bytes};
  }

  void account_for(const LaunchInFlight &launch) const {
    account_.add_launch(launch.range);
    record_stats(kernel_, twin_, {}, &launch);
  }

  // Throws std::runtime_error with the reason why it cannot run.
  void prepare_plain_kernel() {
    const Settings &settings = session().settings;
    if (twin_.kernel->prints && (settings.item || !settings.insight.watches.empty()))
      throw std::runtime_error("--watch and --item need the prints of the checked kernel");
    if (launches_being_timed() >= most_waiting_rehearsals && !waits_)
      throw std::runtime_error("too many launches were waiting while a user event was open");
    if (!kernel_.program->is_own_twin)
      return;
    plain_ = create_plain_kernel(*twin_.twin, kernel_.name);
    for (const auto &[index, set] : kernel_.argument_settings)
      require(set(plain_.get()), "setting an argument of the kernel without checks");
  }

  std::shared_ptr<LaunchInFlight> rehearse() {
    LaunchOrigin origin = origin_;
    origin.on_results = [account = account_, danger = danger_,
                         waits = waits_](const LaunchInFlight &launch, LaunchResults &results) {
      *danger = waits ? danger_in(launch, results) : nullptr;
      if (*danger == nullptr) { // The driver is about to print the same.
        capture_results(launch, results);
        results.printed.clear();
        results.dropped_prints = 0;
      }
      account.add_trace(launch, was_stopped(launch));
    };
    return Rehearsal(call_, kernel_, twin_).run_for_report(origin);
  }

  cl_int run_plain(const LaunchInFlight &rehearsed) {
    LaunchCall call = call_;
    std::vector<cl_event> waits(call.waits, call.waits + call.wait_count);
    if (!waits_) {
      waits.push_back((rehearsed.read_done ? rehearsed.read_done : rehearsed.kernel_done).get());
      call.wait_count = waits.size();
      call.waits = waits.data();
    }
    if (plain_)
      call.kernel = plain_.get();
    const cl_int status = enqueue_timed(call, account_, twin_.kernel->name, origin_.number);
    if (waits_ && may_wait())
      unlocked(await_times);
    return status;
  }

  // The rehearsal has told all, and the memory still needs the launch's results.
  cl_int run_twin_unseen() {
    account_.add_gap(Lack::Time, danger_->load());
    LaunchOrigin origin = origin_;
    origin.trace = {};
    origin.rehearsal_init = init_maps_for(kernel_, twin_, twin_.device);
    try {
      const auto launch = launch_twin(call_, kernel_, twin_, origin);
      unlocked([&] { await(*launch); });
    } catch (const DriverError &error) {
      return error.code;
    }
    return CL_SUCCESS;
  }

  cl_int count_alone(std::string_view reason) {
    origin_.on_results = [account = account_](const LaunchInFlight &launch, LaunchResults &) {
      account.add_trace(launch, was_stopped(launch));
    };
    const auto launch = launch_twin(call_, kernel_, twin_, origin_);
    account_for(*launch);
    capture_launch(call_, kernel_, twin_, origin_.number, launch);
    account_.add_gap(Lack::Time, std::string("it ran only with its checks, since ").append(reason));
    return CL_SUCCESS;
  }

  const LaunchCall &call_;
  ApplicationKernel &kernel_;
  const TwinKernel &twin_;
  LaunchOrigin origin_;
  std::unique_lock<std::recursive_mutex> &lock_;
  KernelAccount account_;
  bool waits_ = false; // For each part to end. Else the queue alone keeps them apart.
  OwnedKernel plain_;  // Only of a file.
  std::shared_ptr<std::atomic<const char *>> danger_ =
      std::make_shared<std::atomic<const char *>>();
};

} // namespace

cl_int launch_profiled(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin,
                       LaunchOrigin origin, std::unique_lock<std::recursive_mutex> &lock) {
  return ProfiledLaunch(call, kernel, twin, std::move(origin), lock).run();
}

cl_int launch_for_time_alone(const LaunchCall &call, const ApplicationKernel &kernel,
                             std::uint64_t number, std::string_view reason) {
  std::optional<KernelAccount> account;
  try {
    account.emplace(kernel, kernel.described_twin());
  } catch (const std::exception &error) {
    session().reporter.record(Failed{{error.what()}});
    return call.enqueue();
  }
  const cl_int status = enqueue_timed(call, *account, name_in_source(kernel.name), number);
  if (status == CL_SUCCESS) {
    account->add_launch(call.range());
    account->add_gap(Lack::Counts, reason);
  }
  return status;
}

} // namespace kcheck

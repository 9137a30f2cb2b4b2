#include "runtime/opencl/profile/accounts.h"

#include "runtime/observers/profile/sample.h"
#include "runtime/observers/profile/tally_file.h"
#include "runtime/opencl/profile/queues.h"
#include "runtime/opencl/session.h"

namespace kcheck {

struct ProgramAccount {
  using Shape = std::pair<Triple, std::optional<Triple>>;

  explicit ProgramAccount(const Manifest &manifest)
      : file(session().settings.journal_dir, manifest), samples(manifest.kernels.size()) {}

  std::mutex mutex;
  TallyFile file;
  std::vector<std::multiset<Shape>> samples; // By kernel.
};

namespace {

constexpr std::size_t samples_per_shape = 4;
constexpr std::size_t samples_per_kernel = 32;

struct Accounts {
  std::mutex mutex;
  std::map<std::weak_ptr<Twin>, std::shared_ptr<ProgramAccount>, std::owner_less<>> of_twins;
  std::map<std::string, std::shared_ptr<ProgramAccount>> by_name; // Of kernels without a twin.
};

std::shared_ptr<ProgramAccount> account_of(const std::shared_ptr<Twin> &twin) {
  auto &accounts = immortal<Accounts>();
  const std::lock_guard lock(accounts.mutex);
  if (const auto found = accounts.of_twins.find(twin); found != accounts.of_twins.end())
    return found->second;
  std::erase_if(accounts.of_twins, [](const auto &entry) { return entry.first.expired(); });
  return accounts.of_twins[twin] = std::make_shared<ProgramAccount>(twin->rewrite.manifest);
}

std::shared_ptr<ProgramAccount> account_of(const std::string &kernel) {
  auto &accounts = immortal<Accounts>();
  const std::lock_guard lock(accounts.mutex);
  std::shared_ptr<ProgramAccount> &account = accounts.by_name[kernel];
  if (!account)
    account = std::make_shared<ProgramAccount>(Manifest{.kernels = {{.name = kernel}}});
  return account;
}

std::uint64_t groups_in(const Triple &global, const Triple &local) {
  std::uint64_t groups = 1;
  for (std::size_t d = 0; d < global.size(); ++d)
    groups *= (global[d] + local[d] - 1) / local[d];
  return groups;
}

} // namespace

KernelAccount::KernelAccount(const ApplicationKernel &kernel, const TwinKernel *twin) {
  if (twin != nullptr && twin->kernel != nullptr) {
    program_ = account_of(twin->twin);
    index_ = twin->kernel - twin->twin->rewrite.manifest.kernels.data();
  } else {
    program_ = account_of(name_in_source(kernel.name));
  }
}

KernelTally &KernelAccount::tally() const { return program_->file.tallies().kernels[index_]; }

void KernelAccount::add_launch(const LaunchRange &range) const {
  const std::lock_guard lock(program_->mutex);
  tally().totals += {.launches = 1,
                     .work_groups = range.local ? groups_in(range.global, *range.local) : 0,
                     .work_items = groups_in(range.global, {1, 1, 1})};
}

void KernelAccount::add_trace(const LaunchInFlight &launch, bool was_stopped) const {
  const Manifest &manifest = launch.twin->rewrite.manifest;
  const Trace trace = read_trace(manifest, *launch.kernel, launch.range, launch.plan,
                                 {launch.state.get(), launch.plan.state_bytes});
  if (trace.counts.empty())
    return add_gap(Lack::Counts, "the program was instrumented without them");
  const std::lock_guard lock(program_->mutex);
  kcheck::add_trace(trace, manifest, *launch.kernel, session().settings.model,
                    program_->file.tallies());
  if (!launch.range.local)
    tally().totals.work_groups += groups_in(launch.range.global, trace.local_size);
  if (was_stopped)
    tally().add_gap(Lack::Counts, "the launch was stopped, and they go only as far as it came");
  else
    ++tally().totals.counted_launches;
}

void KernelAccount::add_time(std::uint64_t nanoseconds) const {
  const std::lock_guard lock(program_->mutex);
  tally().totals.nanoseconds.add(nanoseconds);
}

void KernelAccount::add_gap(Lack lack, std::string_view reason) const {
  const std::lock_guard lock(program_->mutex);
  tally().add_gap(lack, reason);
}

bool KernelAccount::takes_sample(const LaunchRange &range) const {
  const std::lock_guard lock(program_->mutex);
  auto &taken = program_->samples[index_];
  const ProgramAccount::Shape shape(range.global, range.local);
  if (taken.size() >= samples_per_kernel || taken.count(shape) >= samples_per_shape)
    return false;
  taken.insert(shape);
  return true;
}

void open_account(const std::shared_ptr<Twin> &twin) {
  try {
    if (is_profiling() && twin->program)
      account_of(twin);
  } catch (const std::exception &error) {
    session().reporter.record(Failed{{error.what()}});
  }
}

} // namespace kcheck

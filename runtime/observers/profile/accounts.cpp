#include "runtime/observers/profile/accounts.h"

#include "runtime/observers/profile/sample.h"
#include "runtime/observers/profile/tally_file.h"

namespace kcheck {

struct ProgramAccount {
  using Shape = std::pair<Triple, std::optional<Triple>>;

  ProgramAccount(const std::filesystem::path &folder, const Manifest &manifest)
      : file(folder, manifest), samples(manifest.kernels.size()) {}

  std::mutex mutex;
  TallyFile file;
  std::vector<std::multiset<Shape>> samples; // By kernel.
};

namespace {

constexpr std::size_t samples_per_shape = 4;
constexpr std::size_t samples_per_kernel = 32;

std::uint64_t groups_in(const Triple &global, const Triple &local) {
  std::uint64_t groups = 1;
  for (std::size_t d = 0; d < global.size(); ++d)
    groups *= (global[d] + local[d] - 1) / local[d];
  return groups;
}

} // namespace

KernelTally &KernelAccount::tally() const { return program_->file.tallies().kernels[index_]; }

void KernelAccount::add_launch(const LaunchRange &range) const {
  const std::lock_guard lock(program_->mutex);
  tally().totals += {.launches = 1,
                     .work_groups = range.local ? groups_in(range.global, *range.local) : 0,
                     .work_items = groups_in(range.global, {1, 1, 1})};
}

void KernelAccount::add_trace(const CheckedLaunch &launch, const DeviceModel &model) const {
  const Manifest &manifest = launch.manifest();
  const Trace trace =
      read_trace(manifest, *launch.kernel, launch.range, launch.plan, launch.state());
  if (trace.counts.empty())
    return add_gap(Lack::Counts, "the program was instrumented without them");
  const std::lock_guard lock(program_->mutex);
  kcheck::add_trace(trace, manifest, *launch.kernel, model, program_->file.tallies());
  if (!launch.range.local)
    tally().totals.work_groups += groups_in(launch.range.global, trace.local_size);
  if (launch.status().stopped != 0)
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

std::shared_ptr<ProgramAccount> Accounts::of(const std::shared_ptr<InstrumentedProgram> &program) {
  const auto accounts = by_program_.lock();
  if (const auto found = accounts->find(program); found != accounts->end())
    return found->second;
  std::erase_if(*accounts, [](const auto &entry) { return entry.first.expired(); });
  return (*accounts)[program] =
             std::make_shared<ProgramAccount>(folder_, program->rewrite.manifest);
}

KernelAccount Accounts::of(const ApplicationKernel &kernel,
                           const InstrumentedKernel *instrumented) {
  if (instrumented != nullptr)
    return {of(instrumented->program), instrumented->index()};
  const auto accounts = by_name_.lock();
  Account &account = (*accounts)[kernel.name_in_source];
  if (!account)
    account = std::make_shared<ProgramAccount>(
        folder_, Manifest{.kernels = {{.name = kernel.name_in_source}}});
  return {account, 0};
}

} // namespace kcheck

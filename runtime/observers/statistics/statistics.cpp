// Accounts for how each launch ran, for --stats.
#include "runtime/decode/context.h"
#include "runtime/observers/observers.h"

#include <algorithm>

namespace kcheck {
namespace {

struct NumberedSite {
  const Site *site;
  std::size_t number; // As in Proven::sites.
};

// Each once, however many calls lead to it.
std::vector<NumberedSite> accesses_of(const Manifest &manifest, const Kernel &kernel) {
  std::vector<std::size_t> first_numbers{0};
  for (const Function &function : manifest.functions)
    first_numbers.push_back(first_numbers.back() + function.sites.size());
  std::vector<NumberedSite> accesses;
  std::set<unsigned> seen{kernel.function};
  for (std::vector pending{kernel.function}; !pending.empty();) {
    const unsigned function = pending.back();
    pending.pop_back();
    std::size_t number = first_numbers[function];
    for (const Site &site : manifest.functions[function].sites) {
      if (site.kind == Site::Kind::Access || site.kind == Site::Kind::Unchecked)
        accesses.push_back({&site, number});
      if (site.kind == Site::Kind::Call && seen.insert(site.callee).second)
        pending.push_back(site.callee);
      ++number;
    }
  }
  return accesses;
}

bool is_proven(const NumberedSite &access, const Proven &proven, const Checks &checks) {
  const Site &site = *access.site;
  const bool tests_init = checks.uninit && site.access != AccessKind::Write;
  if (proven.kernel.empty())
    return false;
  const bool needs_no_race_check =
      site.access == AccessKind::Read && proven.sites.at(access.number);
  return (proven.sites.at(access.number) || !checks.bounds) &&
         std::ranges::all_of(site.objects, [&](unsigned object) {
           return (needs_no_race_check || proven.unshared.at(object)) &&
                  (proven.written.at(object) || !tests_init);
         });
}

bool lacks_shadow(const Site &site, const LaunchPlan &plan) {
  return std::ranges::any_of(
      std::array{&plan.unshadowed, &plan.partly_shadowed, &plan.without_init_shadow},
      [&](auto *objects) {
        return std::ranges::find_first_of(site.objects, *objects) != site.objects.end();
      });
}

std::uint64_t written_bytes(const ApplicationKernel &kernel, const Kernel &described,
                            const std::vector<NumberedSite> &accesses) {
  std::set<unsigned> objects;
  for (const auto &[site, number] : accesses)
    if (site->access != AccessKind::Read && site->access != AccessKind::AtomicRead)
      objects.insert(site->objects.begin(), site->objects.end());
  std::set<std::tuple<std::uintptr_t, std::uint64_t, std::uint64_t>> buffers;
  std::uint64_t bytes = 0;
  for (const Binding &binding : described.bindings) {
    if (!binding.argument || !objects.contains(binding.object) ||
        described.parameters[*binding.argument].space != Space::Global)
      continue;
    const ArgumentMemory &memory = kernel.arguments.at(*binding.argument);
    if (buffers.emplace(memory.allocation, memory.start, memory.size).second)
      bytes += memory.size;
  }
  return bytes;
}

std::uint64_t init_shadow_bytes(const ApplicationKernel &kernel, const CheckedLaunch &launch) {
  std::set<const InitShadow *> seen;
  std::uint64_t bytes = 0;
  for (const Binding &binding : launch.kernel->bindings) {
    if (!binding.argument || !binding.init_shadow.slot ||
        !launch.init_maps.by_slot.at(*binding.init_shadow.slot))
      continue;
    const InitShadow *init_shadow = kernel.objects.at(*binding.argument)->buffer().shadow.get();
    bytes += seen.insert(init_shadow).second ? init_shadow->size : 0;
  }
  return bytes;
}

// `checked` is null where the application's own kernel runs.
LaunchStats stats_of(const Launch &launch, const CheckedLaunch *checked, const Checks &checks) {
  LaunchStats stats{.kernel = launch.kernel.name, .form = launch.form.kind};
  const InstrumentedKernel *full =
      launch.instrumented != nullptr ? launch.instrumented : launch.kernel.described();
  if (full == nullptr)
    return stats;
  const std::vector<NumberedSite> accesses = accesses_of(full->manifest(), *full->kernel);
  stats.at = locate(full->manifest(), full->kernel->declared);
  if (launch.instrumented != nullptr)
    stats.bytes.written = written_bytes(launch.kernel, *full->kernel, accesses);
  if (checked != nullptr) {
    stats.bytes.cells = checked->plan.shadow_bytes;
    stats.bytes.marks = init_shadow_bytes(launch.kernel, *checked);
  }
  const bool checks_accesses =
      launch.instrumented != nullptr && (checks.bounds || checks.races || checks.uninit);
  for (const NumberedSite &access : accesses)
    if (!checks_accesses || access.site->kind == Site::Kind::Unchecked ||
        (checked != nullptr && lacks_shadow(*access.site, checked->plan)))
      ++stats.accesses.unchecked;
    else if (is_proven(access, launch.form.proven, checks))
      ++stats.accesses.proven;
    else
      ++stats.accesses.checked;
  return stats;
}

class Statistics final : public LaunchObserver {
public:
  using LaunchObserver::LaunchObserver;

  After before(Launch &launch) override {
    return [this, &launch](const Enqueued &enqueued) {
      if (launch.is_selected)
        session_.reporter.record(
            stats_of(launch, enqueued.checked.get(), session_.settings.checks));
    };
  }
};

} // namespace

std::unique_ptr<LaunchObserver> make_statistics(Session &session) {
  return std::make_unique<Statistics>(session);
}

} // namespace kcheck

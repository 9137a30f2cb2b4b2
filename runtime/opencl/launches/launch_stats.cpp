#include "runtime/opencl/launches/launch_stats.h"

#include "runtime/decode/context.h"
#include "runtime/opencl/session.h"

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
  const bool is_unwatched = site.access == AccessKind::Read && proven.sites.at(access.number);
  return (proven.sites.at(access.number) || !checks.bounds) &&
         std::ranges::all_of(site.objects, [&](unsigned object) {
           return (is_unwatched || proven.unshared.at(object)) &&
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

std::uint64_t written_bytes(const ApplicationKernel &kernel, const TwinKernel &twin,
                            const std::vector<NumberedSite> &accesses) {
  std::set<unsigned> objects;
  for (const auto &[site, number] : accesses)
    if (site->access != AccessKind::Read && site->access != AccessKind::AtomicRead)
      objects.insert(site->objects.begin(), site->objects.end());
  std::set<std::tuple<std::uintptr_t, std::uint64_t, std::uint64_t>> buffers;
  std::uint64_t bytes = 0;
  for (const Binding &binding : twin.kernel->bindings) {
    if (!binding.argument || !objects.contains(binding.object) ||
        twin.kernel->parameters[*binding.argument].space != Space::Global)
      continue;
    const ArgumentMemory &memory = kernel.arguments.at(*binding.argument);
    if (buffers.emplace(memory.allocation, memory.start, memory.size).second)
      bytes += memory.size;
  }
  return bytes;
}

std::uint64_t mark_bytes(const ApplicationKernel &kernel, const LaunchInFlight &launch) {
  std::set<const InitShadow *> seen;
  std::uint64_t bytes = 0;
  for (const Binding &binding : launch.kernel->bindings) {
    if (!binding.argument || !binding.init_shadow.slot ||
        !launch.init_shadow.maps.at(*binding.init_shadow.slot))
      continue;
    const InitShadow *init_shadow =
        kernel.objects.at(*binding.argument)->marked().init_shadow.get();
    bytes += seen.insert(init_shadow).second ? init_shadow->size : 0;
  }
  return bytes;
}

} // namespace

void record_stats(const ApplicationKernel &kernel, const TwinKernel &twin, const ProvenForm &form,
                  const LaunchInFlight *launch) {
  const Settings &settings = session().settings;
  if (!settings.stats)
    return;
  using enum LaunchStats::Form;
  const Manifest &manifest = twin.twin->rewrite.manifest;
  const std::vector<NumberedSite> accesses = accesses_of(manifest, *twin.kernel);
  LaunchStats stats{.kernel = kernel.name,
                    .at = locate(manifest, twin.kernel->declared),
                    .form = launch == nullptr         ? AsWritten
                            : form.variant != nullptr ? Variant
                                                      : Instrumented,
                    .bytes = {.written = written_bytes(kernel, twin, accesses)}};
  if (launch != nullptr) {
    stats.bytes.cells = launch->plan.shadow_bytes;
    stats.bytes.marks = mark_bytes(kernel, *launch);
  }
  const Checks &checks = settings.checks;
  const bool checks_accesses = checks.bounds || checks.races || checks.uninit;
  for (const NumberedSite &access : accesses)
    if (!checks_accesses || access.site->kind == Site::Kind::Unchecked ||
        (launch != nullptr && lacks_shadow(*access.site, launch->plan)))
      ++stats.accesses.unchecked;
    else
      ++(is_proven(access, form.proven, checks) ? stats.accesses.proven : stats.accesses.checked);
  session().reporter.record(stats);
}

void record_stats(const ApplicationKernel &kernel) {
  if (!session().settings.stats)
    return;
  LaunchStats stats{.kernel = kernel.name, .form = LaunchStats::Form::Unchecked};
  if (const TwinKernel *twin = kernel.described_twin()) {
    const Manifest &manifest = twin->twin->rewrite.manifest;
    stats.at = locate(manifest, twin->kernel->declared);
    stats.accesses.unchecked = accesses_of(manifest, *twin->kernel).size();
  }
  session().reporter.record(stats);
}

} // namespace kcheck

#include "runtime/proof/proof.h"

#include "runtime/proof/interpreter.h"

#include <algorithm>

namespace kcheck {
namespace {

using namespace proof;

constexpr std::int64_t most_boxes = 128;

std::ptrdiff_t doubts_in(const Proof &proof) {
  const Proven &proven = proof.proven;
  return std::ranges::count(proven.sites, false) + std::ranges::count(proven.unshared, false) +
         std::ranges::count(proven.written, false);
}

void compare_groups(Case &launch, std::vector<Traffic> traffic) {
  for (std::size_t index = 0; index < launch.regions.size(); ++index) {
    const Region &region = launch.regions[index];
    const unsigned object = region.objects.front();
    if (region.is_local || !launch.proof.proven.unshared[object])
      continue;
    const std::optional<Stretches> written =
        written_apart(launch, std::move(traffic[index].footprints));
    if (!written) {
      launch.doubt_region(index);
      continue;
    }
    Reach &reach = launch.proof.reaches[object];
    reach.is_filled = region.objects.size() == 1 && !region.tests_init &&
                      !traffic[index].has_doubtful_write && written->size() == 1 &&
                      written->front().begin == reach.begin && written->front().end == reach.end;
  }
}

std::vector<Traffic> run_boxes(Case &launch, const std::optional<Triple> &group_size) {
  Box all;
  for (std::size_t d = 0; d < all.count.size(); ++d)
    all.count[d] =
        static_cast<std::int64_t>(launch.range.global[d] / (group_size ? (*group_size)[d] : 1));
  std::vector<Traffic> traffic(launch.regions.size());
  std::int64_t boxes = 1;
  for (std::vector<Box> pending{all}; !pending.empty();) {
    const Box box = pending.back();
    pending.pop_back();
    const Covered before = launch.covered;
    try {
      run_box(launch, box, group_size, most_boxes - boxes, traffic);
    } catch (const Split &split) {
      launch.covered = before;
      boxes += std::ssize(split.parts) - 1;
      pending.insert(pending.end(), split.parts.begin(), split.parts.end());
    }
  }
  return traffic;
}

void run_all_groups(Case &launch, const std::optional<Triple> &group_size) {
  for (;;) {
    launch.is_outdated = false;
    launch.covered = {};
    try {
      std::vector<Traffic> traffic = run_boxes(launch, group_size);
      launch.proof.work = launch.covered.work;
      launch.review_asides();
      if (!launch.is_outdated)
        return compare_groups(launch, std::move(traffic));
    } catch (const StartOver &) {
      continue;
    }
  }
}

// None where the driver chooses it, or where groups at the edge are smaller.
std::optional<Triple> group_size_of(const Kernel &kernel, const LaunchRange &range) {
  std::optional<Triple> size = range.local;
  if (const auto &required = kernel.required_local_size; !size && required)
    size = {(*required)[0], (*required)[1], (*required)[2]};
  for (std::size_t d = 0; size && d < size->size(); ++d)
    if ((*size)[d] == 0 || (*size)[d] > UINT16_MAX || range.global[d] % (*size)[d] != 0)
      return std::nullopt;
  return size;
}

bool is_within_reach(const RewriteResult &program, const LaunchRange &range) {
  constexpr double most_items = 0x1p40;
  double items = 1;
  for (std::size_t d = 0; d < range.global.size(); ++d)
    items *= static_cast<double>(range.global[d]) + static_cast<double>(range.offset[d]);
  return items < most_items && !program.access_ir.functions.empty();
}

bool has_local_memory(const Manifest &manifest, const Kernel &kernel) {
  return std::ranges::any_of(kernel.bindings, [&](const Binding &binding) {
    return manifest.objects[binding.object].space == Space::Local;
  });
}

bool has_unproven_site(const Manifest &manifest, const Proven &proven, const auto &matters) {
  std::size_t number = 0;
  for (const Function &function : manifest.functions)
    for (const Site &site : function.sites)
      if (!proven.sites.at(number++) && matters(site))
        return true;
  return false;
}

// A loop's guard does not count: all that a stopped launch could have written is taken for written.
bool may_stop_a_write(const Proven &proven, const Manifest &manifest) {
  return has_unproven_site(manifest, proven, [](const Site &site) {
    return !is_plain_read(site) && site.kind != Site::Kind::Loop;
  });
}

} // namespace

ProofAttempt prove_launch(const RewriteResult &program, const Kernel &kernel,
                          const LaunchRange &range, std::span<const ArgumentMemory> arguments,
                          const ProofLimits &limits) {
  // Single work-items are far quicker to run; whole groups see patterns that repeat slowly.
  std::vector<std::optional<Triple>> ways;
  if (!has_local_memory(program.manifest, kernel))
    ways.emplace_back();
  if (const std::optional<Triple> size = group_size_of(kernel, range))
    ways.push_back(size);
  ProofAttempt attempt;
  for (const std::optional<Triple> &group_size : ways) {
    if (!is_within_reach(program, range) || (attempt.proof && doubts_in(*attempt.proof) == 0))
      break;
    ProofLimits share = limits;
    share.steps /= &group_size == &ways.back() ? 1 : 4;
    Case launch(program, kernel, range, arguments, share);
    try {
      run_all_groups(launch, group_size);
      launch.doubt_shared_reads();
      if (!attempt.proof || doubts_in(launch.proof) < doubts_in(*attempt.proof))
        attempt.proof = std::make_shared<Proof>(std::move(launch.proof));
    } catch (const GiveUp &) {
      attempt.ran_out |= launch.steps > launch.most_steps;
    }
    attempt.steps += std::min(launch.steps, launch.most_steps) + std::ssize(launch.sites);
  }
  attempt.ran_out &= !attempt.proof;
  return attempt;
}

std::string proof_key(const Manifest &manifest, const Kernel &kernel, const LaunchRange &range,
                      std::span<const ArgumentMemory> arguments) {
  std::vector<std::uint64_t> words;
  for (const Triple &sizes : {range.global, range.offset, range.local.value_or(Triple())})
    words.insert(words.end(), sizes.begin(), sizes.end());
  const auto overlaps = overlaps_among(arguments);
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const ArgumentMemory &memory = arguments[index];
    const Parameter &parameter = kernel.parameters[index];
    if (parameter.kind == Parameter::Kind::Pointer)
      words.insert(words.end(),
                   {memory.size, memory.pointer_offset, alignment_of(memory), overlaps[index].first,
                    static_cast<std::uint64_t>(overlaps[index].second),
                    (memory.is_read_only ? 1U : 0U) + (memory.is_write_only ? 2U : 0U)});
    else if (manifest.types[parameter.type].scalar.kind != Scalar::Kind::Float)
      words.push_back(memory.bits);
  }
  return {reinterpret_cast<const char *>(words.data()), std::span(words).size_bytes()};
}

Proven with_written_buffers(const Proof &proof, const Manifest &manifest, const Kernel &kernel,
                            const std::vector<BufferState> &states) {
  Proven proven = proof.proven;
  const auto settle = [&](bool by_this_launch) {
    for (std::size_t index = 0; index < kernel.bindings.size(); ++index) {
      const Binding &binding = kernel.bindings[index];
      const bool fills = by_this_launch && proof.reaches[binding.object].is_filled &&
                         states[index] == BufferState::Unwritten;
      if (binding.argument && manifest.objects[binding.object].space != Space::Local)
        proven.written[binding.object] = states[index] == BufferState::Written || fills;
    }
  };
  settle(!may_stop_a_write(proven, manifest));
  // A copy of a struct could carry a gap into an object that the proof takes for written.
  if (proof.passes_gaps_on && std::ranges::count(proven.written, false) > 0) {
    proven.written.assign(proven.written.size(), false);
    settle(false);
  }
  return proven;
}

bool leaves_nothing_to_check(const Proven &proven, const Manifest &manifest, const Checks &checks) {
  // A proof says nothing about any check but these, so a new check always runs on the device.
  Checks others = checks;
  others.bounds = others.loops = others.races = others.barriers = others.uninit =
      others.arithmetic = false;
  const auto is_checked = [&](const Site &site) {
    return site.kind == Site::Kind::Loop ? checks.loops
                                         : site.kind != Site::Kind::Access || checks.bounds;
  };
  return others == Checks::all(false) && !has_unproven_site(manifest, proven, is_checked) &&
         std::ranges::count(proven.unshared, false) == 0 &&
         (proven.keeps_together || !checks.barriers) &&
         (std::ranges::count(proven.written, false) == 0 || !checks.uninit);
}

bool implies(const Proven &actual, const Proven &assumed) {
  return (actual.keeps_together || !assumed.keeps_together) &&
         std::ranges::all_of(
             std::array{&Proven::sites, &Proven::unshared, &Proven::written}, [&](auto part) {
               return std::ranges::equal(actual.*part, assumed.*part,
                                         [](bool has, bool needs) { return has || !needs; });
             });
}

} // namespace kcheck

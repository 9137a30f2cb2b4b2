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
    reach.is_filled = region.objects.size() == 1 && !traffic[index].has_doubtful_write &&
                      written->size() == 1 && written->front().begin == reach.begin &&
                      written->front().end == reach.end;
  }
}

void run_all_groups(Case &launch, const std::optional<Triple> &group_size) {
  Box all;
  for (std::size_t d = 0; d < all.count.size(); ++d)
    all.count[d] =
        static_cast<std::int64_t>(launch.range.global[d] / (group_size ? (*group_size)[d] : 1));
  std::vector<Traffic> traffic(launch.regions.size());
  std::int64_t boxes = 1;
  for (std::vector<Box> pending{all}; !pending.empty();) {
    const Box box = pending.back();
    pending.pop_back();
    const std::int64_t before = launch.steps;
    try {
      run_box(launch, box, group_size, most_boxes - boxes, traffic);
      launch.proof.work +=
          static_cast<double>(launch.steps - before) * static_cast<double>(box.groups());
    } catch (const Split &split) {
      boxes += std::ssize(split.parts) - 1;
      pending.insert(pending.end(), split.parts.begin(), split.parts.end());
    }
  }
  if (launch.proof.work <= launch.limits.unstoppable_work || launch.must_be_stoppable ||
      !launch.kernel.can_be_stopped)
    return compare_groups(launch, std::move(traffic));
  launch.must_be_stoppable = true;
  launch.proof.work = 0;
  run_all_groups(launch, group_size);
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
  return items < most_items && !program.sketch.functions.empty();
}

bool has_local_memory(const Manifest &manifest, const Kernel &kernel) {
  return std::ranges::any_of(kernel.bindings, [&](const Binding &binding) {
    return manifest.objects[binding.object].space == Space::Local;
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
    share.steps = (limits.steps - attempt.steps) / (&group_size == &ways.back() ? 1 : 4);
    Case launch(program, kernel, range, arguments, share);
    try {
      run_all_groups(launch, group_size);
      if (!attempt.proof || doubts_in(launch.proof) < doubts_in(*attempt.proof))
        attempt.proof = std::make_shared<Proof>(std::move(launch.proof));
    } catch (const GiveUp &) {
      attempt.ran_out |= launch.steps > share.steps;
    }
    attempt.steps += std::min(launch.steps, share.steps) + std::ssize(launch.sites);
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
                   {memory.size, memory.pointer_offset, overlaps[index].first,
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
  const bool stops_no_write = std::ranges::count(proven.sites, false) == 0;
  const auto settle = [&](bool by_this_launch) {
    for (std::size_t index = 0; index < kernel.bindings.size(); ++index) {
      const Binding &binding = kernel.bindings[index];
      const bool fills = by_this_launch && proof.reaches[binding.object].is_filled &&
                         !binding.marks.tests && states[index] == BufferState::Unwritten;
      if (binding.argument && manifest.objects[binding.object].space != Space::Local)
        proven.written[binding.object] = states[index] == BufferState::Written || fills;
    }
  };
  settle(stops_no_write);
  // A copy of a struct could carry a gap into an object that the proof takes for written.
  if (proof.passes_gaps_on && std::ranges::count(proven.written, false) > 0) {
    proven.written.assign(proven.written.size(), false);
    settle(false);
  }
  return proven;
}

bool leaves_nothing_to_check(const Proven &proven, const Manifest &manifest, const Checks &checks) {
  std::size_t number = 0;
  for (const Function &function : manifest.functions)
    for (const Site &site : function.sites) {
      const bool is_checked = site.kind == Site::Kind::Loop
                                  ? checks.loops
                                  : site.kind != Site::Kind::Access || checks.bounds;
      if (!proven.sites.at(number++) && is_checked)
        return false;
    }
  return std::ranges::count(proven.unshared, false) == 0 &&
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

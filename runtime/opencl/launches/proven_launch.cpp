#include "runtime/opencl/launches/proven_launch.h"

#include "runtime/common/settings/time_limit.h"
#include "runtime/opencl/debug/recorder.h"
#include "runtime/opencl/launches/events.h"
#include "runtime/opencl/launches/launch_marks.h"
#include "runtime/opencl/session.h"
#include "runtime/opencl/test_controls.h"

#include <algorithm>
#include <chrono>

namespace kcheck {
namespace {

// What a proof may take: more for a launch that has more to gain.
constexpr double fewest_steps = 2e5;
constexpr double most_steps = 5e7;
constexpr double steps_per_item = 16;
// The application's own kernel cannot be stopped, so it is kept for launches that seem short. The
// count of steps leaves out floating-point work. Where only Ctrl-C is at stake, a usual amount of
// that is assumed; under a time limit, a step may stand for hundreds of special functions.
constexpr double usual_work_per_second = 2.5e7;
constexpr double least_work_per_second = 1e4;
// A steady launch that took under this part of the time limit will not reach it the next time.
constexpr double brief_part = 1.0 / 8;
// A file is launched once, so a second build pays only for this much.
constexpr double items_worth_proving_in_file = 0x1p16;
constexpr double work_worth_building_in_file = 2e8;

Block block_of(const ShadowedBuffer &buffer, const Reach &reach) {
  return {buffer.start + static_cast<std::size_t>(reach.begin),
          {static_cast<std::size_t>(reach.end - reach.begin), 1, 1}};
}

BufferState state_of(const ShadowedBuffer *buffer, const Reach &reach) {
  if (buffer == nullptr || reach.end <= reach.begin ||
      buffer->init_shadow->is_known_written(block_of(*buffer, reach)))
    return BufferState::Written;
  return !buffer->init_shadow->has_map() ||
                 block_of(*buffer, reach).bytes() == buffer->init_shadow->size
             ? BufferState::Unwritten
             : BufferState::PartlyWritten;
}

void note_filled(const ShadowedBuffer *buffer, const Reach &reach) {
  // Another thread may have given it a map since, which this launch will not set.
  if (buffer != nullptr && buffer->init_shadow->note_write(block_of(*buffer, reach)))
    buffer->init_shadow->set_all_written();
}

// The time is an upper bound: it includes the wait in a queue, and any compiling.
ResultsCallback stopwatch(std::shared_ptr<std::atomic<bool>> was_brief, double seconds) {
  using Clock = std::chrono::steady_clock;
  return [was_brief = std::move(was_brief),
          end = Clock::now() + std::chrono::duration<double>(seconds)](
             const LaunchInFlight &launch, const LaunchResults & /*results*/) {
    if (launch.status().stopped == 0 && Clock::now() < end)
      *was_brief = true;
  };
}

} // namespace

ProvenForm choose_form(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin) {
  const Settings &settings = session().settings;
  const Twin &program = *twin.twin;
  const Manifest &manifest = program.rewrite.manifest;
  const Kernel &described = *twin.kernel;
  const bool is_from_file = kernel.program->is_own_twin;
  const LaunchRange range = call.range();
  const auto items = static_cast<double>(call.work_items());
  const std::optional<bool> forced = test_controls().is_heavy;
  if (!settings.proofs || !program.variants ||
      (is_from_file && !forced.value_or(items >= items_worth_proving_in_file)))
    return {};

  const bool is_heavy =
      program.tuning &&
      program.tuning->is_heavy(&described - manifest.kernels.data(), call.work_items());
  const bool is_slow =
      program.tuning && program.tuning->is_heavy(&described - manifest.kernels.data(), 0);
  const double limit = time_limits(settings, described, is_from_file).stop;
  const double seconds = limit > 0 ? std::min(limit, 60.0) : 60;
  const double work_per_second = limit > 0 ? least_work_per_second : usual_work_per_second;
  const auto [proof, was_brief] = program.variants->prove(
      described, range, std::span(kernel.arguments).first(described.parameters.size()),
      {.steps = static_cast<std::int64_t>(
           is_slow ? most_steps : std::clamp(items * steps_per_item, fewest_steps, most_steps)),
       .loop_cap = settings.loop_cap,
       .unstoppable_work = work_per_second * seconds});
  if (!proof)
    return {};

  std::vector<BufferState> states;
  states.reserve(described.bindings.size());
  for (const Binding &binding : described.bindings)
    states.push_back(state_of(unwritten_buffer(kernel, binding), proof->reaches[binding.object]));
  ProvenForm form{.proven = with_written_buffers(*proof, manifest, described, states)};
  form.is_original = !is_from_file && !described.prints && !wants_recording(range) &&
                     leaves_nothing_to_check(form.proven, manifest, settings.checks);
  if (!form.is_original) {
    // No build is allowed inside a callback.
    if (is_inside_callback() ||
        !forced.value_or(is_from_file ? proof->work >= work_worth_building_in_file : is_heavy))
      return {};
    const auto [variant, assumed] = program.variants->variant_for(form.proven);
    form.variant = variant ? kernel.variant_of(twin, variant) : nullptr;
    form.proven = assumed;
    if (form.variant == nullptr)
      return {};
  }
  if (was_brief && !is_from_file)
    form.on_results = stopwatch(was_brief, seconds * brief_part);
  for (std::size_t index = 0; index < states.size(); ++index)
    if (const Binding &binding = described.bindings[index];
        states[index] == BufferState::Unwritten && form.proven.written[binding.object])
      note_filled(unwritten_buffer(kernel, binding), proof->reaches[binding.object]);
  return form;
}

} // namespace kcheck

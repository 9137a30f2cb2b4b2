#include "runtime/core/form.h"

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
      buffer->shadow->is_known_written(block_of(*buffer, reach)))
    return BufferState::Written;
  return !buffer->shadow->has_map() || block_of(*buffer, reach).bytes() == buffer->shadow->size
             ? BufferState::Unwritten
             : BufferState::PartlyWritten;
}

void note_filled(const ShadowedBuffer *buffer, const Reach &reach) {
  // Another thread may have given it a map since, which this launch will not set.
  if (buffer != nullptr && buffer->shadow->note_write(block_of(*buffer, reach)))
    buffer->shadow->set_all_written();
}

double stop_limit(const Session &session, const Launch &launch) {
  return time_limits(session.settings, *launch.instrumented->kernel,
                     launch.kernel.program.is_from_file)
      .stop;
}

// How long a launch that cannot be stopped may take.
double seconds_allowed(double stop_limit) {
  return stop_limit > 0 ? std::min(stop_limit, 60.0) : 60;
}

bool is_heavy(const InstrumentedKernel &kernel, std::uint64_t work_items) {
  return kernel.program->tuning && kernel.program->tuning->is_heavy(kernel.index(), work_items);
}

// None where the proof does not pay for a form of its own.
std::optional<Form> proven_form(const Session &session, const Launch &launch,
                                const LaunchProof &proof) {
  const InstrumentedKernel &full = *launch.instrumented;
  const bool is_from_file = launch.kernel.program.is_from_file;
  if (!is_from_file && !full.kernel->prints && !launch.is_traced &&
      leaves_nothing_to_check(proof.proven, full.manifest(), full.program->checks))
    return Form{.kind = LaunchStats::Form::AsWritten, .proven = proof.proven};
  if (HostState::is_inside_callback ||
      !session.settings.forced_heavy.value_or(
          is_from_file ? proof.kind.proof->work >= work_worth_building_in_file
                       : is_heavy(full, launch.call.work_items())))
    return {};
  const auto [program, assumed] = full.program->variants->variant_for(proof.proven);
  const InstrumentedKernel *variant = program ? launch.kernel.variant_of(full, program) : nullptr;
  return variant != nullptr ? std::optional(Form{LaunchStats::Form::Variant, variant, assumed})
                            : std::nullopt;
}

} // namespace

LaunchProof prove(const Session &session, const Launch &launch) {
  const InstrumentedKernel &full = *launch.instrumented;
  const Kernel &kernel = *full.kernel;
  const auto items = static_cast<double>(launch.call.work_items());
  if (!launch.is_selected || !session.settings.proofs || !full.program->variants ||
      (launch.kernel.program.is_from_file &&
       !session.settings.forced_heavy.value_or(items >= items_worth_proving_in_file)))
    return {};

  const double limit = stop_limit(session, launch);
  const double steps =
      is_heavy(full, 0) ? most_steps : std::clamp(items * steps_per_item, fewest_steps, most_steps);
  LaunchProof found{full.program->variants->prove(
      kernel, launch.call.range, std::span(launch.kernel.arguments).first(kernel.parameters.size()),
      {.steps = static_cast<std::int64_t>(steps),
       .loop_cap = session.settings.loop_cap,
       .unstoppable_work =
           (limit > 0 ? least_work_per_second : usual_work_per_second) * seconds_allowed(limit)})};
  if (const Proof *proof = found.kind.proof.get()) {
    found.states.reserve(kernel.bindings.size());
    for (const Binding &binding : kernel.bindings)
      found.states.push_back(
          state_of(unwritten_buffer(launch.kernel, binding), proof->reaches[binding.object]));
    found.proven = with_written_buffers(*proof, full.manifest(), kernel, found.states);
  }
  return found;
}

Form choose_form(const Session &session, const Launch &launch, const LaunchProof &proof) {
  const InstrumentedKernel &full = *launch.instrumented;
  auto form = proof.kind.proof ? proven_form(session, launch, proof) : std::nullopt;
  if (!form) {
    if (!launch.is_traced && !HostState::is_inside_callback)
      launch.kernel.tune(full, launch.call.work_items());
    return {LaunchStats::Form::Instrumented, &full};
  }
  for (std::size_t index = 0; index < proof.states.size(); ++index)
    if (const Binding &binding = full.kernel->bindings[index];
        proof.states[index] == BufferState::Unwritten && form->proven.written[binding.object])
      note_filled(unwritten_buffer(launch.kernel, binding),
                  proof.kind.proof->reaches[binding.object]);
  return std::move(*form);
}

ResultsCallback time_for_next_proof(const Session &session, const Launch &launch,
                                    const LaunchProof &proof) {
  using Clock = std::chrono::steady_clock;
  if (!proof.kind.was_brief || launch.kernel.program.is_from_file ||
      launch.form.kind != LaunchStats::Form::Variant)
    return nullptr;
  // The time is an upper bound: it includes the wait in a queue, and any compiling.
  const std::chrono::duration<double> brief(seconds_allowed(stop_limit(session, launch)) *
                                            brief_part);
  return [was_brief = proof.kind.was_brief, end = Clock::now() + brief](const CheckedLaunch &ended,
                                                                        const LaunchResults &) {
    if (ended.status().stopped == 0 && Clock::now() < end)
      *was_brief = true;
  };
}

} // namespace kcheck

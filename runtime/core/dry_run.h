// A launch of the instrumented kernel on copies of its memory, which the application never sees.
#pragma once

#include "runtime/core/session.h"

namespace kcheck {

// Runs the launch, instrumented, once more. It is not counted, and its results go only to
// `on_results`, which may be null. Throws only if the kernel was not enqueued.
std::shared_ptr<CheckedLaunch> run_unreported(Session &session, const Launch &launch,
                                              std::optional<InitMaps> init_maps,
                                              const ResultsCallback &on_results);

class DryRun {
public:
  // Enqueues the copies. Throws std::runtime_error with the reason where there can be none.
  DryRun(Backend &backend, const Launch &launch);

  // Copies the initialisation shadow too, for a run that is to leave the real one alone.
  InitMaps copy_init_maps();
  // These two change a launch so that it waits for the copies, or also runs on them. It is then
  // valid for as long as this object.
  void hold_back(Launch &launch) const;
  void redirect(Launch &launch) const;

  // Of a buffer or a writable image; null for any other argument.
  [[nodiscard]] api::Memory copy_of(unsigned argument) const { return copies_.at(argument).get(); }

private:
  void copy_buffers(std::vector<unsigned> arguments);
  void copy_overlapping(std::span<const unsigned> arguments, std::uint64_t bytes);
  void copy(api::Memory from, api::Memory to, std::uint64_t offset, std::uint64_t bytes);
  void wait_for(Owned<api::Event> copied);

  Backend &backend_;
  LaunchCall call_;
  const ApplicationKernel &kernel_;
  const InstrumentedKernel &running_;
  std::vector<Owned<api::Memory>> copies_; // By argument.
  std::vector<Owned<api::Event>> copied_;
  std::vector<api::Event> waits_; // The same events.
};

} // namespace kcheck

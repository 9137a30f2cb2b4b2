// Turns what a launch left on the device into findings and printed text.
#pragma once

#include "runtime/common/report/finding.h"
#include "runtime/plan/plan.h"

namespace kcheck {

struct LaunchResults {
  std::vector<Finding> findings;
  std::vector<Unchecked> unchecked;
  // Buffers that every read in the kernel found unwritten, so another launch can find nothing new.
  std::vector<unsigned> exhausted_objects;
  std::string printed;
  std::uint64_t dropped_prints = 0;
};

// Why the host signalled a launch to stop.
struct Interruption {
  bool by_user = false; // Else by the time limit.
  double seconds = 0;   // That it had run for.
};

// What is known of a kernel before it runs: formats that do not fit, and sites without a check.
LaunchResults inspect_kernel(const Manifest &manifest, const Kernel &kernel);

// Those findings, and the faults that are certain if their code ever runs.
std::vector<Finding> find_without_launch(const Manifest &manifest, const Kernel &kernel);

// Whether the rest of the state buffer is still zero, and so need be neither read nor cleared.
bool is_quiet(const kc_status &status);

// `state` is the state buffer, at least up to the last print. Any contents are safe to decode.
LaunchResults decode_launch(const Manifest &manifest, const Kernel &kernel,
                            const LaunchRange &range, const LaunchPlan &plan,
                            std::span<const std::byte> state,
                            const Interruption &interruption = {});

} // namespace kcheck

// Picks the cheapest form of a kernel in which one launch is still wholly checked.
#pragma once

#include "runtime/opencl/launches/checked_launch.h"

namespace kcheck {

struct ProvenForm {
  bool is_original = false;            // Nothing is left to check.
  const TwinKernel *variant = nullptr; // With its arguments set.
  Proven proven;              // What that form does not check; no kernel for the plain twin.
  ResultsCallback on_results; // Where the launch's time matters to the next one.
};

// Takes note of the writes for which that form sets no marks. The caller holds the kernel's mutex.
ProvenForm choose_form(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin);

} // namespace kcheck

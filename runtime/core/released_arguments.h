// Buffers and images that the application released before it launched a kernel with them.
#pragma once

#include "runtime/common/report/finding.h"
#include "runtime/core/programs/kernel.h"

namespace kcheck {

// While it lives, those that are not gone stay usable.
struct ReleasedArguments {
  // The caller holds the kernel's mutex.
  explicit ReleasedArguments(const ApplicationKernel &kernel);

  std::vector<Finding> findings;
  bool any_is_gone = false; // So the kernel must not run.
  std::vector<Owned<api::Memory>> references;
};

} // namespace kcheck

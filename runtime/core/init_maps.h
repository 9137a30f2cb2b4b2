// The initialisation shadow of one launch's buffers.
#pragma once

#include "runtime/core/programs/kernel.h"

namespace kcheck {

struct InitMaps {
  std::vector<InitMap> by_slot;                     // Null where all has been written.
  std::vector<std::shared_ptr<InitShadow>> written; // Those that the kernel may set.
  std::vector<std::string> gaps;                    // Why a buffer's reads go unchecked.
};

// The caller of these holds the kernel's mutex.
InitMaps init_maps_for(const ApplicationKernel &kernel, const InstrumentedKernel &instrumented,
                       api::Device device);
// Null where nothing that the binding can reach is unwritten, or nothing new can be found there.
const ShadowedBuffer *unwritten_buffer(const ApplicationKernel &kernel, const Binding &binding);

} // namespace kcheck

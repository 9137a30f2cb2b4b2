// The marks of one launch's buffers.
#pragma once

#include "runtime/opencl/launches/kernels.h"

namespace kcheck {

struct LaunchInitMaps {
  std::vector<InitMap> maps;                        // By slot; null where all has been written.
  std::vector<std::shared_ptr<InitShadow>> written; // Those that the kernel may set.
  std::vector<std::string> gaps;                    // Why a buffer's reads go unchecked.
};

// The caller of these holds the kernel's mutex.
LaunchInitMaps init_maps_for(const ApplicationKernel &kernel, const TwinKernel &twin,
                             cl_device_id device);
// Null where nothing that the binding can reach is unwritten, or nothing new can be found there.
const ShadowedBuffer *unwritten_buffer(const ApplicationKernel &kernel, const Binding &binding);
// For a launch whose writes kcheck does not see.
void set_arguments_written(const ApplicationKernel &kernel);

} // namespace kcheck

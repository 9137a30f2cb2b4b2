// A file's program without checks, which only a profile needs.
#pragma once

#include "runtime/opencl/programs/twin.h"

namespace kcheck {

// `unit` is the file with its includes and macros written out.
void build_plain_file(const Twin &twin, cl_context context, cl_device_id device,
                      const SourceUnit &unit);

// Throws std::runtime_error with the reason where there is none.
OwnedKernel create_plain_kernel(const Twin &twin, const std::string &name);

} // namespace kcheck

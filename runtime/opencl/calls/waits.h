// An extension's function that waits for the device, and so is treated as the blocking transfers
// are.
#pragma once

#include "runtime/opencl/driver.h"

namespace kcheck {

inline constexpr const char *copy_unified_memory_name = "clEnqueueMemcpyINTEL";

cl_int copy_unified_memory(cl_command_queue queue, cl_bool blocks, void *to, const void *from,
                           size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event);

} // namespace kcheck

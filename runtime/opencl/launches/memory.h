// The memory behind kernels' arguments.
#pragma once

#include "runtime/opencl/driver.h"
#include "runtime/plan/plan.h"

namespace kcheck {

ArgumentMemory memory_of(cl_mem buffer);
ArgumentMemory memory_at(const void *pointer, const void *start, std::uint64_t size);
// None where the pointer is in no block from clSVMAlloc.
std::optional<ArgumentMemory> shared_memory_at(const void *pointer);
bool any_shared_memory();

// One of kcheck's own. Throws DriverError.
OwnedBuffer create_own_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes,
                              void *host = nullptr);

} // namespace kcheck

// The memory behind kernels' arguments.
#pragma once

#include "runtime/launch/plan.h"
#include "runtime/layer/driver.h"

namespace kcheck {

ArgumentMemory memory_of(cl_mem buffer);
ArgumentMemory memory_at(const void *pointer, const void *start, std::uint64_t size);
// None where the pointer is in no block from clSVMAlloc.
std::optional<ArgumentMemory> shared_memory_at(const void *pointer);
bool any_shared_memory();

} // namespace kcheck

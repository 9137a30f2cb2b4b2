// The race check's clocks: how a kernel starts them, and the barriers that move them on.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// A statement for the entry.
std::string start_clocks(const Program &program, const Entry &entry, bool has_copies);

// Whether the clock of global memory can move: a barrier fences it, or a sub-group has barriers.
bool orders_global_memory(const Program &program, const Entry &entry);

void advance_clocks(Program &program);

} // namespace kcheck::passes

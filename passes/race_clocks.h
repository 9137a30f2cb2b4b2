// The race check's clocks: how a kernel starts them, and the barriers that move them on.
#pragma once

#include "passes/analysis/program.h"

namespace kcheck::passes {

// A statement for the entry.
std::string start_clocks(const Program &program, const Entry &entry, bool has_copies);

void advance_clocks(Program &program);

} // namespace kcheck::passes

// The checks. Each has its device code, its tests and its page under the same name.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

void check_arithmetic(Program &program);
void check_barriers(Program &program); // After loops.
void check_bounds(Program &program);
void check_copies(Program &program); // For races and for barriers.
void check_loops(Program &program);
void check_printf(Program &program); // And assert.
void check_races(Program &program);
void check_uninit(Program &program);

void add_watches(Program &program); // After printf.
void add_trace(Program &program);   // Last, for the debugger or a profile.

} // namespace kcheck::passes

// The checks' passes. Each has its device code, its tests and its page under the same name.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Those that users can switch. When check_foo runs, foo.cl is in Program::library. A pass that
// generates no call of it takes it out again, to spare the driver reading it.
#define CHECK(name, ...) void check_##name(Program &program);
#include "runtime/common/checks.def"

void check_copies(Program &program); // Part of the checks for races and for barriers.
void check_printf(Program &program); // And assert.

} // namespace kcheck::passes

#pragma once

#include "passes/analysis/program.h"

namespace kcheck::passes {

// The targets of pointers must be known by now.
Sketch draw_sketch(Program &program);

} // namespace kcheck::passes

#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Each watch expression copies its value into a print, and the host shows it by its type.
void add_watches(Program &program);

} // namespace kcheck::passes

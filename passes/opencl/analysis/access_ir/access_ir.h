#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// The targets of pointers must be known by now.
AccessIr build_access_ir(Program &program);

} // namespace kcheck::passes

// Pointers that a work-item has not made itself.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Whether the function may get one from another work-item or the host: through memory that is not
// private, through an integer or a cast, or inside an argument of a kernel.
bool may_get_foreign_pointer(const Function &function);

} // namespace kcheck::passes

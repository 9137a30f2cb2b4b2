#pragma once

#include "runtime/opencl/programs/program.h"

namespace kcheck {

// Enters it into the layer's table.
std::shared_ptr<Program> add_program(cl_program handle, cl_context context);

} // namespace kcheck

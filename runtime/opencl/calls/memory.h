// The memory behind kernels' arguments.
#pragma once

#include "runtime/opencl/driver.h"

namespace kcheck {

ArgumentMemory memory_of(cl_mem buffer);

} // namespace kcheck

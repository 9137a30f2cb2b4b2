// PoCL preprocesses all of opencl-c.h in every build, even one that it then finds in its cache.
// That is most of the time that a small program takes, so kcheck's own programs get an excerpt.
#pragma once

#include "runtime/opencl/driver.h"
#include "runtime/opencl/rewriting/builtin_header.h"

namespace kcheck {

// Null for another driver, or a PoCL that keeps the header elsewhere.
const BuiltinHeader *pocl_header(cl_device_id device);

} // namespace kcheck

// Where the driver parses its whole header (see DeviceQuirks), kcheck's own programs get an
// excerpt.
#pragma once

#include "runtime/core/locked.h"
#include "runtime/opencl/driver.h"
#include "runtime/opencl/rewriting/builtin_header.h"

#include <map>

namespace kcheck {

class PoclHeaders {
public:
  // Null for a driver that keeps the header elsewhere.
  const BuiltinHeader *find(cl_platform_id platform);

private:
  Locked<std::map<cl_platform_id, std::optional<BuiltinHeader>>> by_platform_;
};

} // namespace kcheck

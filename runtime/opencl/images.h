#pragma once

#include "runtime/opencl/driver.h"

namespace kcheck {

ImageInfo image_info(cl_mem image);

// It has the same format and shape, and no contents. Throws DriverError.
Owned<api::Memory> create_image_like(cl_context context, cl_mem image);

} // namespace kcheck

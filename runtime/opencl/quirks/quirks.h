// Only this folder recognises an OpenCL driver. Its other files hold the larger work-rounds.
#pragma once

#include "runtime/common/model/device_quirks.h"

#include <string>

namespace kcheck {

// Adds the quirks of a device, which are told by its name and its platform's, to `quirks`.
DeviceQuirks quirks_of(std::string_view platform, std::string_view device, bool is_cpu,
                       DeviceQuirks quirks = {});

// What users call a platform, where its name does not hold that; else empty.
std::string_view short_name_of(std::string_view platform);

// PoCL puts a prefix on a kernel that is named like a built-in function.
std::string name_in_source(std::string_view name_in_driver);

} // namespace kcheck

// Variables by which the tests reach what timing or the driver otherwise decides.
#pragma once

#include "runtime/common/model/device_quirks.h"

#include <optional>

namespace kcheck {

struct TestControls {
  std::optional<bool> is_heavy;  // For every kernel. See programs/tuning.h.
  std::optional<double> overdue; // In place of TimeLimits::overdue.
  DeviceQuirks quirks;           // These are on for every device.
};

// Throws SettingError on a bad variable.
TestControls test_controls_from_environment();

} // namespace kcheck

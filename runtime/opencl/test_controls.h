// Variables by which the tests reach what timing otherwise decides. docs/testing.md describes them.
#pragma once

#include <optional>

namespace kcheck {

struct TestControls {
  std::optional<bool> is_heavy;  // For every kernel. See programs/tuning.h.
  std::optional<double> overdue; // In place of TimeLimits::overdue.
};

// Its first use throws SettingError on a bad variable.
const TestControls &test_controls();

} // namespace kcheck

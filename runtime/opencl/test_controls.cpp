#include "runtime/opencl/test_controls.h"

#include "runtime/common/settings/values.h"

#include <cstdlib>

namespace kcheck {

const TestControls &test_controls() {
  static const TestControls controls = [] {
    TestControls read;
    if (const char *is_heavy = std::getenv("KCHECK_TEST_HEAVY"))
      read.is_heavy = parse_flag(is_heavy);
    if (const char *seconds = std::getenv("KCHECK_TEST_OVERDUE"))
      read.overdue = parse_seconds(seconds);
    return read;
  }();
  return controls;
}

} // namespace kcheck

#include "runtime/core/test_controls.h"

#include "runtime/common/settings/settings.h"
#include "runtime/common/settings/values.h"
#include "runtime/common/support/strings.h"

#include <cstdlib>
#include <map>

namespace kcheck {

TestControls test_controls_from_environment() {
  TestControls controls;
  if (const char *is_heavy = std::getenv("KCHECK_TEST_HEAVY"))
    controls.is_heavy = parse_flag(is_heavy);
  if (const char *seconds = std::getenv("KCHECK_TEST_OVERDUE"))
    controls.overdue = parse_seconds(seconds);
  const char *names = std::getenv("KCHECK_TEST_QUIRKS");
  const auto quirks = controls.quirks.by_name();
  for (const std::string_view name : split(names != nullptr ? names : "", ",")) {
    if (!quirks.contains(name))
      throw SettingError("KCHECK_TEST_QUIRKS: there is no quirk '" + std::string(name) + "'");
    *quirks.at(name) = true;
  }
  return controls;
}

} // namespace kcheck

// The report for people, shaped as a compiler's. Every result is whole lines.
#pragma once

#include "runtime/common/os/file.h"
#include "runtime/common/report/report.h"

namespace kcheck {

struct TextStyle {
  bool colour = false;
  bool names_launch = false; // Say which launch first showed a finding, as suits an application.
  bool names_checks = true;  // Say in the closing line which checks ran.
};

// Colour suits a terminal that is not dumb, unless NO_COLOR is set.
bool suits_colour(const os::File &output);

// A finding, something unchecked, dropped prints or a suppression's problem, for the moment when it
// is news. Other events give no text.
std::string render_event(const Event &event, const TextStyle &style);

// What follows the last event: totals for what recurred, unused suppressions, and a line that says
// what was checked. `checks` are the names of those asked for.
std::string render_closing(const Report &report, const std::vector<std::string> &checks,
                           const TextStyle &style);

enum class Level : std::uint8_t { Error, Warning, Note };

// `FILE:LINE:COLUMN: LEVEL: MESSAGE`, the source line and a caret; `kcheck: LEVEL: MESSAGE` where
// `at` has no file. For the command's own messages.
std::string render_message(Level level, std::string_view message, const Location &at,
                           const TextStyle &style);

} // namespace kcheck

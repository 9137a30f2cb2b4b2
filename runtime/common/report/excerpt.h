// Users' text, made fit for a terminal.
#pragma once

#include "runtime/common/report/finding.h"

namespace kcheck {

// Shows control characters as <U+001B> and bytes that are not UTF-8 as <E9>.
std::string printable(std::string_view text);

struct Excerpt {
  std::string line;  // Printable, with tabs expanded; only the part near the caret if it is long.
  std::string caret; // `    ^~~~`, aligned with `line`.
};

Excerpt excerpt(const Location &at);

} // namespace kcheck

#pragma once

#include "runtime/common/model/rewrite.h"

namespace kcheck {

// All that a program was made from.
struct BuildInputs {
  // A unit that came as a string is named `<program N>`, or after its file under --source-dir.
  std::vector<SourceUnit> units;
  std::string link_options;
  std::string reason_unchecked; // Why the program cannot be checked; then there are no units.
  // Of a binary: the digest of what its source included at the time.
  std::optional<std::string> included_digest;
};

} // namespace kcheck

// What the command can tell of a file without a driver.
#pragma once

#include "tool/cli/option_table.h"

namespace kcheck {

struct Fingerprint {
  // A digest of the file, its includes and data, the options and kcheck itself. Empty where that
  // does not settle what a check gives.
  std::string key;
  bool is_fragment = false; // Neither it nor what it includes has a kernel or a launch line.
};

// While the file's configuration is in force. Empty for a file that its check will refuse.
Fingerprint fingerprint_of(const std::string &path, const Invocation &invocation);

} // namespace kcheck

#pragma once

#include "tool/cli/option_table.h"

namespace kcheck {

// A digest of the file, its includes and data, the options, the drivers' variables and kcheck
// itself, while the file's configuration is in force. Empty where those do not determine the
// result, and for a file that its check will refuse.
std::string fingerprint_of(const std::string &path, const Invocation &invocation);

} // namespace kcheck

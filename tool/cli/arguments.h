#pragma once

#include "runtime/report/text.h"
#include "tool/cli/option_table.h"

namespace kcheck {

// Reads the command line and the KCHECK_* variables, which it overrides, and exports the runtime's
// settings for child processes. Throws Failure or SettingError.
Invocation parse_arguments(std::vector<std::string> words);

std::string help_text(Command command);

TextStyle style_for(const Invocation &invocation, int descriptor);

} // namespace kcheck

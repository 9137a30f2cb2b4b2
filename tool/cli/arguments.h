#pragma once

#include "runtime/common/report/text.h"
#include "tool/cli/option_table.h"

namespace kcheck {

// Reads the command line and the KCHECK_* variables, which it overrides, and exports the runtime's
// settings for child processes. Throws Failure or SettingError.
Invocation parse_arguments(std::vector<std::string> words);

struct CommandText {
  Command command;
  const char *name; // `kcheck FILE`, `kcheck run`
  std::string_view usage;
};

// In the order of the manual page.
std::span<const CommandText> all_commands();
const CommandText &text_of(Command command);

std::string help_text(Command command);
std::string manual_page();

TextStyle style_for(const Invocation &invocation, const os::File &output);

} // namespace kcheck

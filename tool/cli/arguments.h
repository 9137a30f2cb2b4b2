#pragma once

#include "runtime/common/report/text.h"
#include "tool/cli/option_table.h"

namespace kcheck {

// Reads the command line and the KCHECK_* variables, which it overrides, and exports the runtime's
// settings for child processes. Throws Failure or SettingError.
Invocation parse_arguments(std::vector<std::string> words);

inline constexpr std::array all_commands{Command::Check,  Command::Run,     Command::Instrument,
                                         Command::Debug,  Command::Profile, Command::Report,
                                         Command::Devices};

std::string_view usage_of(Command command);
std::string help_text(Command command);
std::string manual_page();

TextStyle style_for(const Invocation &invocation, const os::File &output);

} // namespace kcheck

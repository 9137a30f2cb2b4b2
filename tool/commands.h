// What each command does. The result is the exit status.
#pragma once

#include "tool/cli/option_table.h"

namespace kcheck {

int check_files(const Invocation &invocation);
int run_application(const Invocation &invocation);
int instrument_file(const Invocation &invocation);
int list_devices(const Invocation &invocation);

} // namespace kcheck

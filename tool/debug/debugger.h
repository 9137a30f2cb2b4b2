#pragma once

#include "tool/cli/option_table.h"

namespace kcheck {

// `kcheck debug`, with its prompt or for an editor. The result is the exit status.
int debug_at_prompt(const Invocation &invocation);
int debug_for_editor(const Invocation &invocation);

} // namespace kcheck

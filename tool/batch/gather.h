#pragma once

#include "tool/batch/walk.h"
#include "tool/cli/option_table.h"

namespace kcheck {

// The files that the operands stand for, each once: a folder gives the kernel files below it. For
// a hook, a file brings in those below the current folder that use it, and a header only those.
// Instrumented copies and files that their configuration skips are left out, and so are build files
// that are copies of others. The headers to check are among `kernel_files`. Throws Failure.
FoundFiles gather_files(const Invocation &invocation);

} // namespace kcheck

#pragma once

#include "tool/cli/option_table.h"

#include <set>

namespace kcheck {

// The files that the operands stand for, each once: a folder gives the kernel files below it. For
// a hook, a file brings in those below the current folder that use it, and a header only those.
// Instrumented copies and files that their configuration skips are left out. Throws Failure.
std::vector<std::string> gather_files(const Invocation &invocation);

// A `.cl` file that the user names, and that no other of `files` includes, is meant to compile
// by itself. Not so in a hook, where the names are those of a commit.
std::set<std::string> files_that_stand_alone(const std::vector<std::string> &files,
                                             const Invocation &invocation);

} // namespace kcheck

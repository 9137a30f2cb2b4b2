#pragma once

#include "tool/cli/option_table.h"

namespace kcheck {

struct Gathered {
  std::vector<std::string> files;
  std::vector<std::string> build_files; // In CMake's build folders, and no copies of `files`.
  std::vector<std::string> unreadable;  // Folders.
};

// The files that the operands stand for, each once: a folder gives the kernel files below it. For
// a hook, a file brings in those below the current folder that use it, and a header only those.
// Instrumented copies and files that their configuration skips are left out. Throws Failure.
Gathered gather_files(const Invocation &invocation);

} // namespace kcheck

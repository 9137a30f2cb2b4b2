#pragma once

#include "passes/opencl/emit/edits.h"

namespace kcheck::passes {

// Prints a unit with its edits, keeping the user's lines, indentation and pragmas.
std::string print_unit(const Edits &edits, const clang::SourceManager &sources);

// Prints a part of one.
std::string print_range(const Edits &edits, const clang::SourceManager &sources, TokenRange range);

} // namespace kcheck::passes

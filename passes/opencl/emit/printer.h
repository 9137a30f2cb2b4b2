#pragma once

#include "passes/opencl/emit/edits.h"

namespace kcheck::passes {

// Prints a unit with its edits, keeping the user's lines, indentation and pragmas.
std::string print_unit(const Tokens &tokens, const clang::SourceManager &sources,
                       const Edits &edits);

// Prints a part of one.
std::string print_range(const Tokens &tokens, const clang::SourceManager &sources,
                        const Edits &edits, TokenRange range);

} // namespace kcheck::passes

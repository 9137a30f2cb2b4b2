// Tells which of several files need not compile by themselves.
#pragma once

#include "tool/cli/option_table.h"

#include <set>

namespace kcheck {

// Those of `files` that show no kernel, and either are included by another of them or cannot hide
// one behind a macro. Under --strict, and for a file that the user names, only the first will do.
std::set<std::string> fragments_among(const std::vector<std::string> &files,
                                      const Invocation &invocation);

// Whether the text has conditionals, and a kernel outside macros' definitions in some branch.
bool spells_out_a_kernel(std::string_view source);

} // namespace kcheck

// The files that `kcheck instrument` writes.
#pragma once

#include "runtime/common/report/finding.h"
#include "tool/cli/option_table.h"

namespace kcheck {

// Where the instrumented form of the file at `path` goes. Throws Failure.
std::string output_for(const std::string &path, const Invocation &invocation);

// As one word of a rule for Make.
std::string for_make(std::string_view path);

// The instrumented source or, with --header, C that holds it; and any depfile. The result is a
// directive whose file could not be put into it, if there is one.
std::optional<Note> write_outputs(const SourceUnit &unit, const RewriteResult &rewrite,
                                  unsigned address_bits, const Invocation &invocation);

} // namespace kcheck

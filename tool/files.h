// The files that the user names.
#pragma once

#include "runtime/common/model/rewrite.h"
#include "tool/cli/option_table.h"
#include "tool/launch/directives.h"

namespace kcheck {

struct KernelFile {
  SourceUnit unit; // With the file's own build options, then the command line's.
  Directives directives;
};

bool is_named_like_a_kernel_file(const std::string &path);

// An instrumented source gives its original. Throws for what is unreadable, too large or no text.
KernelFile read_kernel_file(const std::string &path, const Invocation &invocation);

// Throws Failure unless the source was rewritten.
void require_rewritten(const RewriteResult &result, const std::string &path);

// Such as `-`, a pipe or a terminal, to which writing loses nothing.
bool is_stream(const std::string &path);

// A regular file is written whole or not at all. `-` is the standard output.
void write_output(const std::string &path, std::string_view bytes);

} // namespace kcheck

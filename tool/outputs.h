// Keeps a mistake on the command line from overwriting a file that the user needs.
#pragma once

#include "tool/cli/option_table.h"

namespace kcheck {

// Throws Failure unless every file that the command is to write can be written, is none of its
// inputs and none of its other outputs, and holds at most an earlier output of the same kind. That
// last test covers inputs that kcheck cannot know of, such as the one that a glob put in place of a
// forgotten name. `instrumented` has the files that get an instrumented copy.
void check_outputs(const Invocation &invocation, std::span<const std::string> instrumented = {});

// `json` with a field that tells a merged report, which may be written again, from a shard.
std::string marked_as_merged(std::string json, std::size_t reports);

} // namespace kcheck

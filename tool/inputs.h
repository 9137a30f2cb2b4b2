// The files that a command reads, as far as they can be known before it runs.
#pragma once

#include "tool/files.h"

namespace kcheck {

struct Inputs {
  std::vector<std::string> files; // Some may not exist.
  std::vector<std::string> suppressions;
};

// With each kernel file's includes, data and configuration, and an application's arguments.
// `instrumented` stands for the operands of `kcheck instrument`, which may name its copies too.
Inputs inputs_of(const Invocation &invocation, std::span<const std::string> instrumented);

// What a kernel file includes, and a simulation file's source. Empty for a file that cannot be
// read, which is for its own check to say.
std::vector<std::string> sources_used_by(const std::string &path, const Invocation &invocation);

// Each `@FILE` of the launch lines in force. Throws Failure.
std::vector<std::string> data_files_of(const KernelFile &file, const Invocation &invocation);

} // namespace kcheck

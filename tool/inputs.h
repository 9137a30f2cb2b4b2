// The files that a command reads, as far as they can be known before it runs.
#pragma once

#include "tool/files.h"
#include "tool/instrument/flatten.h"

#include <set>

namespace kcheck {

struct Inputs {
  std::vector<std::string> files; // Some may not exist.
  std::vector<std::string> suppressions;
};

// With each kernel file's includes, data and configuration, and an application's arguments.
// `instrumented` stands for the operands of `kcheck instrument`, which may name its copies too.
Inputs inputs_of(const Invocation &invocation, std::span<const std::string> instrumented);

// A kernel file, or a simulation file's source, as a driver will read it.
struct ExpandedFile : KernelFile {
  Flattened whole;
};
// Throws a std::exception.
ExpandedFile expand_file(const std::string &path, const Invocation &configured);

// What these files include, and the sources of the simulation files among them, as real paths. A
// file that cannot be read adds nothing, since its own check reports that.
std::set<std::filesystem::path> sources_used_by(const std::vector<std::string> &paths,
                                                const Invocation &invocation);
std::filesystem::path real_path(const std::string &path);

// Each `@FILE` of the launch lines in force. Throws Failure.
std::vector<std::string> data_files_of(const KernelFile &file, const Invocation &invocation);

} // namespace kcheck

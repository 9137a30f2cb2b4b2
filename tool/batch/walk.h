// Finds the kernel files below a folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kcheck {

struct FoundFiles {
  std::vector<std::string> kernel_files;
  std::vector<std::string> headers;     // Those that are written to be launched.
  std::vector<std::string> build_files; // The kernel files in CMake's build folders.
  std::vector<std::string> unreadable;  // Folders.
};

// A file stands for itself, and a folder for what is below it, in sorted order. Instrumented copies
// and the folders of tools such as git are skipped there.
FoundFiles find_files(const std::vector<std::string> &operands);

// Whether a C file or a header has a launch line, or a `.clh` file a kernel. Other mentions of a
// kernel do not count, since host code holds kernels in strings and in macros' arguments.
bool is_header_with_kernels(const std::string &path);

bool is_instrumented_copy(const std::string &path);

} // namespace kcheck

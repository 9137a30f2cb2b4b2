#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kcheck {

struct FilterResult {
  std::string output;
  std::string errors;
  // As waitpid() gives it. None where the application ignores SIGCHLD or reaps every child.
  std::optional<int> status;
};

// Runs `program` on `input` to its end, apart from the caller's environment, open files and signal
// mask. Safe inside any threaded application. Throws std::system_error if it cannot start.
FilterResult run_filter(const std::filesystem::path &program, std::string_view input);

// "exited with status 3", "was ended by SIGSEGV (Segmentation fault)"
std::string describe_status(int status);

} // namespace kcheck

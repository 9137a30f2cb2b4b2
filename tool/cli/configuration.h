// `.kcheck.yaml`: options for the files below its folder.
#pragma once

#include "tool/cli/option_table.h"

namespace kcheck {

// While it lives, the variables of those options that the user did not set hold the
// configuration's values, so that child processes get them too.
class Configured {
public:
  // For the file at `path`, or for the current folder if that is empty. Throws Failure.
  Configured(const Invocation &given, const std::string &path);
  Configured(const Configured &) = delete;
  Configured &operator=(const Configured &) = delete;
  ~Configured();

  [[nodiscard]] const Invocation &invocation() const { return invocation_; }
  // Of the configuration; empty where there is none.
  [[nodiscard]] const std::filesystem::path &path() const { return path_; }
  // Whether the file is to be left out where it is one of several.
  [[nodiscard]] bool skips() const { return skips_; }

private:
  Invocation invocation_;
  std::filesystem::path path_;
  std::vector<const char *> variables_;
  bool skips_ = false;
};

} // namespace kcheck

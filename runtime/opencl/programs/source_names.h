// The names that reports give to sources which came as strings.
#pragma once

#include "runtime/common/model/rewrite.h"

namespace kcheck {

// The file under --source-dir that has this text, or else `<program NUMBER>`.
std::string name_source(std::string_view text, std::uint64_t number);

// A program's number differs from run to run, and would spoil kcheck's cache and the driver's.
// So units are rewritten under names without it, and get their own back afterwards.
class StandInNames {
public:
  explicit StandInNames(std::vector<SourceUnit> &units);
  void restore(std::string &text) const;
  // Also names the parts of a program that come from files under --source-dir.
  void restore(RewriteResult &result) const;

private:
  std::vector<std::pair<std::string, std::string>> real_names_; // After each stand-in.
};

} // namespace kcheck

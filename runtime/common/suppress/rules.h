// Suppression files. Each line is a rule:
//
//   data-race kernel=scan_* file=vendor/scan.cl code="sums[i] += x;"
#pragma once

#include "runtime/common/model/rewrite.h"
#include "runtime/common/report/event.h"

#include <filesystem>
#include <span>

namespace kcheck {

struct Rule {
  Suppression line;
  std::string kind;
  std::optional<std::string> kernel; // A glob.
  std::optional<std::string> file;   // A glob for the end of the path.
  std::optional<std::string> code;   // A source line, without comments and runs of blanks.

  [[nodiscard]] bool matches(const Finding &finding) const;
};

// A line with a mistake gives a rule that has a problem, and matches nothing. Throws a
// std::exception for a file that is unreadable, too large or of a later format.
std::vector<Rule> read_rules(const std::filesystem::path &path);

// What the file at `path` holds, if it exists, and then rules for the findings that it lacks.
std::string with_rules_for(std::span<const Finding> findings, const std::filesystem::path &path);

// Empty for the name of a kind.
std::string problem_with_kind(std::string_view name);
bool is_looked_for(std::string_view kind, const Checks &checks);
ChecksLeftOut checks_left_out(const Checks &checks);

} // namespace kcheck

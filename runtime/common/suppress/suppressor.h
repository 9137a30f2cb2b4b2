#pragma once

#include "runtime/common/suppress/rules.h"

namespace kcheck {

// Tells which findings the user has hidden, by a comment or by a rule in one of some files.
class Suppressor {
public:
  // Throws as read_rules() does.
  explicit Suppressor(std::span<const std::filesystem::path> files);

  // Where each suppression that matches the finding stands. None hides a cut.
  [[nodiscard]] std::vector<Location> hiding(const Finding &finding) const;
  // A finding that is hidden becomes Suppressed; any other event stays.
  [[nodiscard]] Event apply(Event event) const;

  // Those that have a problem, or can match a finding under `checks`.
  [[nodiscard]] std::vector<Rule> rules_in_force(const Checks &checks) const;

private:
  [[nodiscard]] std::vector<Location> matching(const Finding &finding) const;

  std::vector<Rule> rules_;
};

} // namespace kcheck

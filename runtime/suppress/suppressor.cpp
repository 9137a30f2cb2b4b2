#include "runtime/suppress/suppressor.h"

#include "runtime/suppress/comments.h"

#include <algorithm>

namespace kcheck {

Suppressor::Suppressor(std::span<const std::filesystem::path> files) {
  for (const std::filesystem::path &file : files)
    std::ranges::move(read_rules(file.lexically_normal()), std::back_inserter(rules_));
}

std::vector<Location> Suppressor::hiding(const Finding &finding) const {
  std::vector<Location> places = comments_hiding(finding);
  for (const Rule &rule : rules_)
    if (rule.matches(finding))
      places.push_back(rule.line.at);
  return places;
}

Event Suppressor::apply(Event event) const {
  if (const auto *finding = std::get_if<Finding>(&event))
    if (std::vector<Location> places = hiding(*finding); !places.empty())
      return Suppressed{*finding, std::move(places), finding->count};
  return event;
}

std::vector<Rule> Suppressor::rules_in_force(const Checks &checks) const {
  std::vector<Rule> rules;
  std::ranges::copy_if(rules_, std::back_inserter(rules), [&](const Rule &rule) {
    return !rule.line.problem.empty() || is_looked_for(rule.kind, checks);
  });
  return rules;
}

} // namespace kcheck

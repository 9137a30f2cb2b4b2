#include "runtime/common/suppress/suppressor.h"

#include "runtime/common/suppress/comments.h"

#include <algorithm>

namespace kcheck {

Suppressor::Suppressor(std::span<const std::filesystem::path> files) {
  for (const std::filesystem::path &file : files)
    std::ranges::move(read_rules(file.lexically_normal()), std::back_inserter(rules_));
}

std::vector<Location> Suppressor::hiding(const Finding &finding) const {
  return finding.is_cut() ? std::vector<Location>() : matching(finding);
}

std::vector<Location> Suppressor::matching(const Finding &finding) const {
  std::vector<Location> places = comments_hiding(finding);
  for (const Rule &rule : rules_)
    if (rule.matches(finding))
      places.push_back(rule.line.at);
  return places;
}

Event Suppressor::apply(Event event) const {
  auto *finding = std::get_if<Finding>(&event);
  std::vector<Location> places = finding != nullptr ? matching(*finding) : std::vector<Location>();
  if (places.empty())
    return event;
  if (!finding->is_cut())
    return Suppressed{*finding, std::move(places), finding->count};
  finding->notes.push_back({"this suppression has no effect, since the launch was ended early and "
                            "its results are incomplete",
                            places.front()});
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

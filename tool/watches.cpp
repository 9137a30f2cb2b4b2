#include "tool/watches.h"

#include <fmt/core.h>

namespace kcheck {

Failure watch_failure(const Watch &watch, const WatchOutcome &outcome) {
  const bool chooses = watch.expression.empty();
  const std::string start =
      fmt::format("{} `{}` at line {}{}", chooses ? "cannot test" : "cannot watch",
                  chooses ? watch.condition : watch.expression, watch.line,
                  watch.file.empty() ? "" : fmt::format(" of '{}'", watch.file));
  if (outcome.problem.empty())
    return Failure(start + ": no function has that line");
  if (!outcome.problem.ends_with('\n'))
    return Failure(fmt::format("{}: {}", start, outcome.problem));
  const bool lacks_name = outcome.problem.find("undeclared identifier") != std::string::npos;
  return Failure(
      start + (lacks_name ? "; it runs ahead of that line, and sees only earlier names" : ""), {},
      outcome.problem);
}

} // namespace kcheck

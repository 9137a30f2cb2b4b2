// The rows of checks.def as C++ values.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

// Which checks are on.
struct Checks {
#define CHECK(name, is_default, position) bool name = is_default;
#include "runtime/common/checks.def"

  // Every check on, or every check off.
  static Checks all(bool on);
  // The names of the checks that are on.
  [[nodiscard]] std::vector<std::string> names() const;
  friend bool operator==(const Checks &, const Checks &) = default;
};

struct CheckName {
  std::string_view name;
  bool Checks::*is_on;
};

// Indexed by the checks' positions. A position that is skipped or used twice does not compile.
inline constexpr auto check_names = [] {
  std::array<CheckName, sizeof(Checks) / sizeof(bool)> names{};
#define CHECK(name, is_default, position) names.at(position) = {#name, &Checks::name};
#include "runtime/common/checks.def"
  for (const CheckName &check : names)
    if (check.name.empty())
      throw "two checks have the same position";
  return names;
}();

enum class Severity : std::uint8_t { Error, Warning };

inline const char *severity_name(Severity severity) {
  return severity == Severity::Error ? "error" : "warning";
}

struct FindingKind {
  const char *name;
  bool Checks::*check; // Null for a kind that is always looked for.
  Severity severity;   // A single finding may be lowered to a warning.
  const char *summary;
  const char *description;
  const char *help;
};

namespace kinds {
#define KIND(identifier, name, check, severity, ...)                                               \
  inline constexpr FindingKind identifier{name, check, Severity::severity, __VA_ARGS__};
#include "runtime/common/checks.def"
} // namespace kinds

inline constexpr std::array all_kinds{
#define KIND(identifier, ...) kinds::identifier,
#include "runtime/common/checks.def"
};

// Null for a name that is not in the table.
const FindingKind *find_kind(std::string_view name);

// The kinds of finding that a kind of record can be part of, with the usual one first.
std::vector<FindingKind> kinds_of_record(std::uint64_t record_kind);

} // namespace kcheck

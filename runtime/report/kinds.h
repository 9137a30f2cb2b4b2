// The kinds of finding.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace kcheck {

struct Kind {
  std::string_view name;
  std::string_view check; // Empty for a kind that is always looked for.
  std::string_view meaning;
};

inline constexpr auto kinds = std::to_array<Kind>({
    {"out-of-bounds", "bounds", "An access outside the object that its pointer came from"},
    {"null-pointer", "bounds", "An access through a null pointer"},
    {"misaligned", "bounds", "An access at an address that its type does not allow"},
    {"access-mode", "bounds", "A write to a read-only buffer, or a read of a write-only one"},
    {"released-buffer", "", "A launch with a buffer that the host has released"},
    {"loop-cap", "loops", "A loop that ran for more iterations than its cap"},
    {"timeout", "", "A launch that ran for longer than its time limit"},
    {"data-race", "races", "Unordered accesses by two work-items, one of which writes"},
    {"same-value-write", "races", "Unordered writes that all store the same value"},
    {"possible-race", "races", "Conflicting accesses that a lock or a hand-off may order"},
    {"barrier-divergence", "barriers", "A barrier that only part of a work-group reaches"},
    {"uninitialized-read", "uninit", "A read of memory that nothing has written"},
    {"division-by-zero", "arithmetic", "An integer division by zero"},
    {"assertion", "", "An assertion that does not hold"},
    {"printf-format", "", "A format that does not fit its arguments"},
});

// Null for a name that is none of them.
inline const Kind *find_kind(std::string_view name) {
  const auto *found = std::ranges::find(kinds, name, &Kind::name);
  return found == kinds.end() ? nullptr : found;
}

} // namespace kcheck

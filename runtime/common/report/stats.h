// The table that --stats asks for.
#pragma once

#include "runtime/common/report/event.h"

namespace kcheck {

// By LaunchStats::Form.
inline constexpr std::array<std::string_view, 4> form_names{"as-written", "variant", "instrumented",
                                                            "unchecked"};

inline std::string_view name_of(LaunchStats::Form form) {
  return form_names.at(static_cast<std::size_t>(form));
}

// Empty if there are no rows.
std::string render_stats(const std::vector<LaunchStats> &rows);

} // namespace kcheck

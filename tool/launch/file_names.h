#pragma once

#include "runtime/common/support/strings.h"

#include <algorithm>
#include <string_view>

namespace kcheck {

// The endings are in lower case. The path's may be in either case, as on Windows.
inline bool has_extension(std::string_view path, std::initializer_list<std::string_view> endings) {
  const std::string lower = lower_case(path);
  return std::ranges::any_of(endings, [&](std::string_view end) { return lower.ends_with(end); });
}

} // namespace kcheck

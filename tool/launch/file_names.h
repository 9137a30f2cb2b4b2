#pragma once

#include <strings.h>

#include <algorithm>
#include <string_view>

namespace kcheck {

// In either case, as files from Windows have them.
inline bool has_extension(std::string_view path, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) {
    return path.size() >= ending.size() &&
           strncasecmp(&path[path.size() - ending.size()], ending.data(), ending.size()) == 0;
  });
}

} // namespace kcheck

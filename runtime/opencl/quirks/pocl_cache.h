// PoCL offers no device unless it can write its cache, which is in the home folder by default.
#pragma once

#include <filesystem>

namespace kcheck {

// The folder that PoCL would use, if it cannot be written or made; else empty.
std::filesystem::path unwritable_pocl_cache();

// In that case, has this process keep the cache below `folder`.
void replace_unwritable_pocl_cache(const std::filesystem::path &folder);

} // namespace kcheck

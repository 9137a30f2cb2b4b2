#pragma once

#include "runtime/observers/profile/profile.h"

namespace kcheck {

// Writes the coverage to `path`. genhtml reads sources from disk, so those that are not there as
// they were built go into the folder `path`.sources.
void write_lcov(const Profile &profile, const std::string &path);

} // namespace kcheck

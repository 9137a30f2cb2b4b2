// A profile for people.
#pragma once

#include "runtime/observers/profile/profile.h"

namespace kcheck {

// Whole lines; none where nothing was launched.
std::string render_profile(const Profile &profile);

// A source's counts beside its lines, with what the sample found under them.
std::string render_lines(const SourceProfile &source);

} // namespace kcheck

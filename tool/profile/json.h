// A profile for programs to read, and read back.
#pragma once

#include "runtime/observers/profile/profile.h"
#include "runtime/observers/profile/timeline.h"

#include <nlohmann/json_fwd.hpp>

namespace kcheck {

// The report's `profile` object, in valid UTF-8. Nothing for an empty one.
std::string profile_json(const Profile &profile);
// Throws a std::exception.
Profile read_profile(const nlohmann::json &object);

// The list under `name` in a saved report, or an empty one. Throws if it is something else.
const nlohmann::json &list_in(const nlohmann::json &entry, const char *name);

// In the Trace Event format.
std::string timeline_json(std::span<const TimedLaunch> launches);

} // namespace kcheck

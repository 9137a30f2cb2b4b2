// The forms in which the command shows and saves a profile.
#pragma once

#include "runtime/observers/profile/profile.h"
#include "runtime/observers/profile/timeline.h"

#include <nlohmann/json_fwd.hpp>

namespace kcheck {

// For people, in whole lines; none where nothing was launched.
std::string render_profile(const Profile &profile);

// Writes the coverage to `path`. genhtml reads sources from disk, so those that are not there as
// they were built go into the folder `path`.sources.
void write_lcov(const Profile &profile, const std::string &path);

// The report's `profile` object, in valid UTF-8. Nothing for an empty one.
std::string profile_json(const Profile &profile);
// Throws a std::exception.
Profile read_profile(const nlohmann::json &object);

// The list under `name` in a saved report, or an empty one. Throws if it is something else.
const nlohmann::json &list_in(const nlohmann::json &entry, const char *name);

// In the Trace Event format.
std::string timeline_json(std::vector<TimedLaunch> launches);

} // namespace kcheck

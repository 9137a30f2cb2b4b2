// How the command learns what became of its watches in an application's programs.
#pragma once

#include "runtime/common/model/rewrite.h"

#include <filesystem>

namespace kcheck {

// Leaves a file for each watch that was placed or has a problem. Throws std::system_error.
void note_watches(const std::filesystem::path &folder, const std::vector<WatchOutcome> &outcomes);

// Over all programs: placed if it was in any, and with the problem of any.
WatchOutcome noted_outcome(const std::filesystem::path &folder, std::size_t watch);

} // namespace kcheck

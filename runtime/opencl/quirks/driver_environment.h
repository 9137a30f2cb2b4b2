// The environment variables through which drivers let users change how a kernel is built or run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

// All that are set, of every driver, with their values. It belongs in the key of any cached result
// that came from a driver.
std::string driver_environment();

// The build options with which the platform of this name compiles when it is given `options`. An
// empty name stands for every platform at once.
std::vector<std::string> with_driver_options(std::vector<std::string> options,
                                             std::string_view platform);

} // namespace kcheck

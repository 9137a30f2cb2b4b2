#pragma once

#include <string>
#include <string_view>

namespace kcheck {

// A file that the user named, which may be a pipe or a device that never ends. `what` is its sort,
// as in "a source". Throws a std::exception that names the file.
std::string read_up_to(std::size_t mebibytes, const std::string &path, std::string_view what);

} // namespace kcheck

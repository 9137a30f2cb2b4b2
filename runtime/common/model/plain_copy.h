// A launch that cannot be checked must still see the program-scope variables of those that are. So
// the checked form of a program with such variables also holds each function as it was written.
#pragma once

#include <string>

namespace kcheck {

inline std::string plain_copy_name(const std::string &function) { return "kc_plain_" + function; }

} // namespace kcheck

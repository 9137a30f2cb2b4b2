// The pieces of English that messages share.
#pragma once

#include "runtime/common/report/finding.h"

namespace kcheck {

// "1,048,576"
std::string grouped(std::uint64_t number);
// "1 launch", "2 launches"; the plural is `singular` with an s unless given.
std::string counted(std::uint64_t number, std::string_view singular, std::string_view plural = {});
// "a", "a and b", "a, b and c"
std::string listed(const std::vector<std::string> &words);
// "(3,0,0)"
std::string coordinates(const WorkItem &item);

} // namespace kcheck

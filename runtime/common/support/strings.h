#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

// The parts that are not empty, between any of the characters in `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string_view trim(std::string_view text);
std::string_view first_lines(std::string_view text, unsigned count);

// These two know the cases of ASCII letters only, so the locale does not matter.
std::string lower_case(std::string_view text);
bool contains_in_any_case(std::string_view text, std::string_view part);

inline constexpr std::string_view white_space = " \t\r\n\v\f";

} // namespace kcheck

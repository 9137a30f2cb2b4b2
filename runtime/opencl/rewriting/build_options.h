// The option strings of clBuildProgram and its kin.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

// Splits at white space outside quotes, and joins -D, -U and -I to a value that follows apart.
std::vector<std::string> split_build_options(std::string_view text);

// Those that still matter to a source that is already preprocessed, as one string.
std::string code_generation_options(std::span<const std::string> options);

} // namespace kcheck

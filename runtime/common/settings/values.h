// The spellings of settings' values. Each function throws SettingError.
#pragma once

#include "runtime/common/model/rewrite.h"

#include <stdexcept>

namespace kcheck {

// Says what is wrong with a value, and names its option or variable.
struct SettingError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Checks parse_checks(std::string_view text);
std::uint64_t parse_count(std::string_view text);
// Bytes, with an optional K, M or G for a power of 1024.
std::uint64_t parse_size(std::string_view text, std::uint64_t most);
std::array<std::uint64_t, 3> parse_item(std::string_view text);
Watch parse_watch(std::string_view text);
// `[FILE:]LINE:COND`, as a watch that shows nothing.
Watch parse_choice(std::string_view text);
double parse_seconds(std::string_view text);
bool parse_flag(std::string_view text);

} // namespace kcheck

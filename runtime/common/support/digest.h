#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace kcheck {

inline constexpr std::size_t digest_length = 32;

// 128 bits in hexadecimal. It guards against accidents, not against forgery.
std::string digest(std::initializer_list<std::string_view> parts);

} // namespace kcheck

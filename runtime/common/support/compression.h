// The size of some bytes, then zlib's form of them.
#pragma once

#include <string>
#include <string_view>

namespace kcheck {

std::string compress(std::string_view bytes);
// Throws std::runtime_error on damaged input, and where there are more than `most` bytes.
std::string decompress(std::string_view packed, std::size_t most);

} // namespace kcheck

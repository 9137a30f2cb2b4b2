// zlib's format, which does not hold the size of the original.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kcheck {

enum class Compression : std::uint8_t { Fast, Small };
std::string compress(std::string_view bytes, Compression goal = Compression::Fast);
// Throws std::runtime_error unless `packed` is intact and gives `size` bytes.
std::string decompress(std::string_view packed, std::size_t size);

} // namespace kcheck

#include "runtime/common/support/compression.h"

#include <zlib.h>

#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace kcheck {

std::string compress(std::string_view bytes) {
  const std::uint64_t size = bytes.size();
  uLongf length = compressBound(size);
  std::string packed(sizeof size + length, '\0');
  std::memcpy(packed.data(), &size, sizeof size);
  compress2(reinterpret_cast<Bytef *>(&packed[sizeof size]), &length,
            reinterpret_cast<const Bytef *>(bytes.data()), bytes.size(), Z_BEST_SPEED);
  packed.resize(sizeof size + length);
  return packed;
}

std::string decompress(std::string_view packed, std::size_t most) {
  constexpr std::size_t best_ratio = 1032;
  uLongf size = 0;
  packed.remove_prefix(packed.copy(reinterpret_cast<char *>(&size), sizeof size));
  std::string bytes(size <= most && size / best_ratio <= packed.size() ? size : 0, '\0');
  if (bytes.size() != size ||
      uncompress(reinterpret_cast<Bytef *>(bytes.data()), &size,
                 reinterpret_cast<const Bytef *>(packed.data()), packed.size()) != Z_OK ||
      size != bytes.size())
    throw std::runtime_error("the compressed data is damaged");
  return bytes;
}

} // namespace kcheck

#include "runtime/common/support/compression.h"

#include <zlib.h>

#include <stdexcept>

namespace kcheck {

std::string compress(std::string_view bytes, Compression goal) {
  uLongf length = compressBound(bytes.size());
  std::string packed(length, '\0');
  compress2(reinterpret_cast<Bytef *>(packed.data()), &length,
            reinterpret_cast<const Bytef *>(bytes.data()), bytes.size(),
            goal == Compression::Fast ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION);
  packed.resize(length);
  return packed;
}

std::string decompress(std::string_view packed, std::size_t size) {
  constexpr std::size_t best_ratio = 1032; // So a damaged size cannot take all memory.
  std::string bytes(size / best_ratio <= packed.size() ? size : 0, '\0');
  uLongf length = bytes.size();
  if (uncompress(reinterpret_cast<Bytef *>(bytes.data()), &length,
                 reinterpret_cast<const Bytef *>(packed.data()), packed.size()) != Z_OK ||
      length != size || bytes.size() != size)
    throw std::runtime_error("the compressed data is damaged");
  return bytes;
}

} // namespace kcheck

#include "runtime/common/support/digest.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace kcheck {

std::string digest(std::initializer_list<std::string_view> parts) {
  std::string result;
  for (const std::string_view part : parts) {
    const XXH128_hash_t hash = XXH3_128bits(part.data(), part.size());
    result += fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
  }
  return parts.size() == 1 ? result : digest({result});
}

} // namespace kcheck

#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace kcheck {

// Bytes by key, in a folder that many threads and processes share. An entry that is damaged or
// cannot be written is a miss. Those least recently used make room for new ones.
class DiskCache {
public:
  // An empty `folder` or a capacity of 0 gives a cache that keeps nothing.
  DiskCache(std::filesystem::path folder, std::uint64_t capacity);

  [[nodiscard]] std::optional<std::string> get(std::string_view key) const;
  void put(std::string_view key, std::string_view value);

  // A folder for files that are of use only beside the entries. As soon as any entry is evicted,
  // it is removed and the next one gets another name. Empty where nothing is kept.
  [[nodiscard]] std::filesystem::path annex() const;
  void drop_annex() const;

private:
  [[nodiscard]] std::filesystem::path path_of(std::string_view key) const;
  void make_room() const;

  std::filesystem::path folder_;
  std::uint64_t capacity_;
  std::atomic<std::uint64_t> headroom_ = 0; // What may be written before the folder is measured.
};

// `chosen`, or else kcheck's folder under XDG_CACHE_HOME or ~/.cache; empty where there is neither.
std::filesystem::path cache_folder(const std::filesystem::path &chosen);

} // namespace kcheck

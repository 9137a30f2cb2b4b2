#include "runtime/common/support/disk_cache.h"

#include "runtime/common/os/paths.h"
#include "runtime/common/support/digest.h"
#include "runtime/common/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

// The user may name a folder that holds other files too, and those are never removed.
constexpr std::string_view suffix = ".kcheck";

constexpr std::string_view annexes = "applications.kcheck";

struct Entry {
  fs::file_time_type used;
  std::uint64_t size;
  fs::path path;
};

std::vector<Entry> list_entries(const fs::path &folder) {
  std::vector<Entry> entries;
  for (const fs::directory_entry &file : fs::directory_iterator(folder)) {
    if (file.path().filename().native().find(suffix) != digest_length)
      continue;
    std::error_code gone;
    Entry entry{file.last_write_time(gone), file.file_size(gone), file.path()};
    if (!gone)
      entries.push_back(std::move(entry));
  }
  return entries;
}

std::uint64_t headroom_of(std::uint64_t capacity) { return capacity / 8; }

} // namespace

DiskCache::DiskCache(fs::path folder, std::uint64_t capacity)
    : folder_(std::move(folder)), capacity_(folder_.empty() ? 0 : capacity) {}

fs::path DiskCache::path_of(std::string_view key) const {
  return folder_ / digest({key}).append(suffix);
}

std::optional<std::string> DiskCache::get(std::string_view key) const {
  if (capacity_ == 0)
    return std::nullopt;
  const fs::path path = path_of(key);
  std::optional<std::string> bytes = try_read_file(path);
  if (!bytes || bytes->size() < digest_length ||
      !bytes->starts_with(digest({key, std::string_view(*bytes).substr(digest_length)})))
    return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
  bytes->erase(0, digest_length);
  return bytes;
}

void DiskCache::put(std::string_view key, std::string_view value) {
  const std::uint64_t size = digest_length + value.size();
  if (size > capacity_ - headroom_of(capacity_))
    return;
  try {
    fs::create_directories(folder_);
    replace_file(path_of(key), digest({key, value}).append(value));
    if (headroom_.fetch_sub(size) < size) {
      headroom_ = headroom_of(capacity_);
      make_room();
    }
  } catch (const std::system_error &) {
    return; // A full or read-only disk only costs time.
  }
}

fs::path DiskCache::annex() const try {
  if (capacity_ == 0)
    return {};
  const fs::path parent = folder_ / annexes;
  fs::create_directories(parent);
  if (const fs::directory_iterator first(parent); first != fs::directory_iterator())
    return first->path();
  return os::make_unique_folder(parent, "");
} catch (const std::system_error &) {
  return {};
}

void DiskCache::drop_annex() const {
  std::error_code in_use;
  if (capacity_ != 0)
    fs::remove_all(folder_ / annexes, in_use);
}

void DiskCache::make_room() const {
  std::vector<Entry> entries = list_entries(folder_);
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::uint64_t total = 0;
  for (const Entry &entry : entries) {
    total += entry.size;
    std::error_code gone;
    if (total > capacity_ - headroom_of(capacity_))
      fs::remove(entry.path, gone);
  }
  if (total > capacity_ - headroom_of(capacity_))
    drop_annex();
}

fs::path cache_folder(const fs::path &chosen) {
  if (!chosen.empty())
    return fs::absolute(chosen);
  if (const char *base = std::getenv("XDG_CACHE_HOME"); base != nullptr && *base == '/')
    return fs::path(base) / "kcheck";
  if (const char *home = std::getenv("HOME"); home != nullptr && *home == '/')
    return fs::path(home) / ".cache/kcheck";
  return {};
}

} // namespace kcheck

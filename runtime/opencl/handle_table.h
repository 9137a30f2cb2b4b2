#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

namespace kcheck {

// What the layer knows about the driver's objects of one type. It counts references itself, since
// a driver's own count includes those that the driver holds.
template <typename Handle, typename Record>
class HandleTable {
public:
  void add(Handle handle, std::shared_ptr<Record> record) {
    Entry entry{std::move(record), 1};
    const std::lock_guard lock(mutex_);
    std::swap(entries_[handle], entry);
  }

  std::shared_ptr<Record> find(Handle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : found->second.record;
  }

  void retain(Handle handle) {
    const std::lock_guard lock(mutex_);
    if (const auto found = entries_.find(handle); found != entries_.end())
      ++found->second.references;
  }

  // Call it ahead of the driver's release, after which another thread may be given the same handle.
  void release(Handle handle) {
    std::shared_ptr<Record> last; // Outlives the lock, because its destructor calls the driver.
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    if (found != entries_.end() && --found->second.references == 0) {
      last = std::move(found->second.record);
      entries_.erase(found);
    }
  }

private:
  struct Entry {
    std::shared_ptr<Record> record;
    unsigned references = 0;
  };

  std::mutex mutex_;
  std::unordered_map<Handle, Entry> entries_;
};

} // namespace kcheck

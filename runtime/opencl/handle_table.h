#pragma once

#include "runtime/core/locked.h"

#include <memory>
#include <unordered_map>

namespace kcheck {

// What the layer knows about the driver's objects of one type. It counts references itself, since
// a driver's own count includes those that the driver holds.
template <typename Handle, typename Record>
class HandleTable {
public:
  void add(Handle handle, std::shared_ptr<Record> record) {
    Entry entry{std::move(record), 1};
    std::swap((*entries_.lock())[handle], entry);
  }

  std::shared_ptr<Record> find(Handle handle) {
    const auto entries = entries_.lock();
    const auto found = entries->find(handle);
    return found == entries->end() ? nullptr : found->second.record;
  }

  void retain(Handle handle) {
    const auto entries = entries_.lock();
    if (const auto found = entries->find(handle); found != entries->end())
      ++found->second.references;
  }

  // Call it ahead of the driver's release, after which another thread may be given the same handle.
  void release(Handle handle) {
    std::shared_ptr<Record> last; // Outlives the lock, because its destructor calls the driver.
    const auto entries = entries_.lock();
    const auto found = entries->find(handle);
    if (found != entries->end() && --found->second.references == 0) {
      last = std::move(found->second.record);
      entries->erase(found);
    }
  }

private:
  struct Entry {
    std::shared_ptr<Record> record;
    unsigned references = 0;
  };

  Locked<std::unordered_map<Handle, Entry>> entries_;
};

} // namespace kcheck

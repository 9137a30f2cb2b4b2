#pragma once

#include <mutex>

namespace kcheck {

// A value that can be reached only while its mutex is held.
template <typename T>
class Locked {
public:
  struct Access {
    T *operator->() const { return &value; }
    T &operator*() const { return value; }
    std::unique_lock<std::mutex> lock;
    T &value;
  };

  Access lock() const { return {std::unique_lock(mutex_), value_}; }

private:
  mutable std::mutex mutex_;
  mutable T value_{};
};

} // namespace kcheck

// Keeps findings for the functions of kcheck.h.
#pragma once

#include "runtime/common/report/event.h"
#include "runtime/opencl/linked/kcheck.h"

#include <deque>
#include <mutex>

namespace kcheck {

// Thread-safe.
class FindingInbox {
public:
  void deliver(const Event &event);

  const kcheck_finding *next_finding();
  void set_callback(kcheck_callback callback, void *user_data);
  std::uint64_t unchecked_launches();

private:
  struct Kept {
    Finding finding;
    std::string text;
    kcheck_finding view{};
    bool is_waiting = false;

    void fill(const Finding &from);
  };

  std::recursive_mutex mutex_; // A callback may fetch findings.
  std::map<std::pair<std::string, Severity>, Kept> by_cause_;
  std::deque<Kept *> waiting_;
  kcheck_callback callback_ = nullptr;
  void *user_data_ = nullptr;
  std::uint64_t unchecked_launches_ = 0;
};

} // namespace kcheck

// The hidden buffers of launches, kept for reuse: fresh memory is slow to touch.
#pragma once

#include "runtime/opencl/launches/in_flight.h"

#include <list>
#include <map>
#include <mutex>

namespace kcheck {

// Serves one launch at a time. Throws DriverError, after which it must be dropped.
class Workspace {
public:
  struct Prepared {
    cl_mem table;
    cl_mem state;
    std::array<cl_mem, KC_SHADOW_PARTS> shadow{}; // Null where not needed.
    std::shared_ptr<Signal> signal;
    std::vector<OwnedEvent> events; // That the kernel must wait for, in an out-of-order queue.
  };

  Workspace(cl_context context, cl_device_id device) : context_(context), device_(device) {}

  // Enqueues what makes the buffers ready for `launch`, after the launch that last used them.
  Prepared prepare(const std::shared_ptr<LaunchInFlight> &launch);

  [[nodiscard]] bool is_idle() const { return !last_end_ || *last_end_ != LaunchEnd::NotYet; }
  [[nodiscard]] std::shared_ptr<LaunchInFlight> user() const { return last_launch_.lock(); }
  [[nodiscard]] std::uint64_t bytes() const;

private:
  struct Buffer {
    OwnedBuffer memory;
    std::uint64_t capacity = 0;
  };
  struct Table {
    std::string contents;
    OwnedBuffer memory;
  };

  bool reserve(Buffer &buffer, std::uint64_t bytes) const;
  cl_mem table_for(const LaunchPlan &plan);

  cl_context context_;
  cl_device_id device_;
  std::list<Table> tables_; // Never written again; the most recently used first.
  std::shared_ptr<Signal> signal_;
  Buffer state_;
  std::array<Buffer, KC_SHADOW_PARTS> shadow_;
  std::uint64_t zero_state_bytes_ = 0; // As the last launch found them.
  bool has_served_out_of_order_ = false;
  std::weak_ptr<LaunchInFlight> last_launch_;
  std::shared_ptr<std::atomic<LaunchEnd>> last_end_;
};

// A context's workspaces. Its programs own it, so it never keeps the context alive by itself.
class WorkspacePool {
public:
  explicit WorkspacePool(cl_context context) : context_(context) {}
  static std::shared_ptr<WorkspacePool> of(cl_context context);

  std::unique_ptr<Workspace> take(const LaunchInFlight &launch, cl_device_id device);
  void give_back(std::unique_ptr<Workspace> workspace, cl_device_id device);
  void clear();

private:
  using Workspaces = std::list<std::unique_ptr<Workspace>>; // The most recently used first.

  cl_context context_;
  std::mutex mutex_;
  std::map<cl_device_id, Workspaces> workspaces_;
};

} // namespace kcheck

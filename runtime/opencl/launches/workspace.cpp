#include "runtime/opencl/launches/workspace.h"

#include "runtime/opencl/immortal.h"
#include "runtime/opencl/launches/events.h"
#include "runtime/opencl/launches/memory.h"
#include "runtime/opencl/launches/turns.h"

#include <algorithm>

namespace kcheck {
namespace {

constexpr std::size_t most_tables = 64;
constexpr std::size_t most_idle_workspaces = 8;
// Launches of one out-of-order queue that may run side by side before they take turns.
constexpr std::size_t most_side_by_side = 4;

// Whether `later`, of the same queue, can be made to wait for `earlier` with no risk of deadlock.
bool can_follow(const LaunchInFlight &later, const LaunchInFlight &earlier) {
  const auto awaited = [&](cl_event event) {
    return std::ranges::count(later.prerequisites, event) > 0;
  };
  return !any_open_user_event() || awaited(earlier.kernel_done.get()) ||
         std::ranges::all_of(earlier.prerequisites, awaited);
}

// Oclgrind reports a kernel's use of a mapped buffer as an invalid access.
bool tolerates_signal(cl_device_id device) {
  return !query_text(driver.clGetDeviceInfo, device, CL_DEVICE_NAME).starts_with("Oclgrind");
}

struct Pools {
  std::mutex mutex;
  std::map<cl_context, std::weak_ptr<WorkspacePool>> by_context;
};

} // namespace

bool Workspace::reserve(Buffer &buffer, std::uint64_t bytes) const {
  if (bytes <= buffer.capacity)
    return false;
  buffer = {}; // First, so that both need not fit at once.
  buffer = {create_own_buffer(context_, CL_MEM_READ_WRITE, bytes), bytes};
  return true;
}

std::uint64_t Workspace::bytes() const {
  std::uint64_t total = state_.capacity;
  for (const Buffer &part : shadow_)
    total += part.capacity;
  return total;
}

cl_mem Workspace::table_for(const LaunchPlan &plan) {
  std::string contents(reinterpret_cast<const char *>(&plan.header), sizeof plan.header);
  contents.append(reinterpret_cast<const char *>(plan.bindings.data()),
                  std::span(plan.bindings).size_bytes());
  if (plan.trace)
    contents.append(reinterpret_cast<const char *>(&*plan.trace), sizeof *plan.trace);
  if (const auto found = std::ranges::find(tables_, contents, &Table::contents);
      found != tables_.end()) {
    tables_.splice(tables_.begin(), tables_, found);
  } else {
    OwnedBuffer memory = create_own_buffer(context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                           contents.size(), contents.data());
    tables_.push_front({std::move(contents), std::move(memory)});
    tables_.resize(std::min(tables_.size(), most_tables));
  }
  return tables_.front().memory.get();
}

Workspace::Prepared Workspace::prepare(const std::shared_ptr<LaunchInFlight> &launch) {
  const LaunchPlan &plan = launch->plan;
  const auto previous = launch->in_order || is_idle() ? nullptr : user();
  if (!launch->in_order && !std::exchange(has_served_out_of_order_, true))
    note_out_of_order_queue_on(device_);
  cl_event after = previous ? previous->read_done.get() : nullptr;
  if (reserve(state_, plan.state_bytes) || !last_end_ || *last_end_ != LaunchEnd::StateIsZero)
    zero_state_bytes_ = 0;

  Prepared prepared{table_for(plan), state_.memory.get()};
  const auto zero = [&](cl_mem buffer, std::uint64_t bytes) {
    const cl_uchar pattern = 0; // PoCL fills several times faster with one byte than with four.
    cl_event *done = launch->in_order ? nullptr : prepared.events.emplace_back().receive();
    require(driver.clEnqueueFillBuffer(launch->queue, buffer, &pattern, sizeof pattern, 0, bytes,
                                       previous ? 1 : 0, previous ? &after : nullptr, done),
            "clEnqueueFillBuffer");
  };
  if (zero_state_bytes_ < plan.state_bytes) {
    zero(prepared.state, plan.state_bytes);
    zero_state_bytes_ = plan.state_bytes;
  }
  for (std::size_t part = 0; part < plan.part_bytes.size(); ++part) {
    reserve(shadow_.at(part), plan.part_bytes[part]);
    prepared.shadow[part] = shadow_[part].memory.get();
    zero(prepared.shadow[part], plan.part_bytes[part]);
  }
  if (!signal_ && tolerates_signal(device_)) {
    signal_ = std::make_shared<Signal>(context_, device_, launch->queue);
    if (!launch->in_order)
      prepared.events.push_back(signal_->mapped());
  }
  prepared.signal = signal_;
  last_launch_ = launch;
  last_end_ = launch->end;
  return prepared;
}

std::shared_ptr<WorkspacePool> WorkspacePool::of(cl_context context) {
  auto &pools = immortal<Pools>();
  const std::lock_guard lock(pools.mutex);
  std::erase_if(pools.by_context, [](const auto &entry) { return entry.second.expired(); });
  auto pool = pools.by_context[context].lock();
  if (!pool)
    pools.by_context[context] = pool = std::make_shared<WorkspacePool>(context);
  return pool;
}

std::unique_ptr<Workspace> WorkspacePool::take(const LaunchInFlight &launch, cl_device_id device) {
  // These outlive the lock, because the last reference to either calls the driver.
  std::vector<std::shared_ptr<LaunchInFlight>> users;
  Workspaces surplus;
  const std::lock_guard lock(mutex_);
  Workspaces &all = workspaces_[device];
  auto idle = all.end();
  auto followed = all.end();
  std::size_t idle_count = 0;
  std::size_t side_by_side = 0;
  for (auto next = all.begin(); next != all.end();) {
    const auto workspace = next++;
    const auto user = users.emplace_back((*workspace)->user());
    if ((*workspace)->is_idle()) {
      if (++idle_count > most_idle_workspaces)
        surplus.splice(surplus.end(), all, workspace);
      else if (idle == all.end() || (*workspace)->bytes() > (*idle)->bytes())
        idle = workspace;
    } else if (user && user->queue == launch.queue) {
      ++side_by_side;
      if (launch.in_order || can_follow(launch, *user))
        followed = workspace;
    }
  }
  const bool follows =
      followed != all.end() &&
      (launch.in_order || (idle == all.end() && side_by_side >= most_side_by_side));
  const auto chosen = follows ? followed : idle;
  if (chosen == all.end())
    return std::make_unique<Workspace>(context_, device);
  std::unique_ptr<Workspace> workspace = std::move(*chosen);
  all.erase(chosen);
  return workspace;
}

void WorkspacePool::give_back(std::unique_ptr<Workspace> workspace, cl_device_id device) {
  const std::lock_guard lock(mutex_);
  workspaces_[device].push_front(std::move(workspace));
}

void WorkspacePool::clear() {
  std::map<cl_device_id, Workspaces> dropped;
  const std::lock_guard lock(mutex_);
  std::swap(dropped, workspaces_);
}

} // namespace kcheck

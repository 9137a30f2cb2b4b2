// Takes the device's time of launches without checks from their events.
#pragma once

#include "runtime/observers/profile/accounts.h"
#include "runtime/observers/profile/timeline.h"

namespace kcheck {

class Stopwatches {
public:
  explicit Stopwatches(Session &session) : session_(session) {}

  // Call it just before the launch is enqueued, and the result with its event just after. The time
  // goes to `account` once the launch has ended.
  std::function<void(Owned<api::Event>)> start(const Launch &launch, KernelAccount account);

  [[nodiscard]] std::size_t running() const { return state_.lock()->running.size(); }
  // Takes the times of those that have ended.
  void collect();
  // Takes the times of all. Call it only where the host may wait.
  void await_all();

private:
  struct Running {
    KernelAccount account;
    api::Device device;
    TimedLaunch launch; // Its start is still the moment of its enqueueing.
    Owned<api::Event> event;
  };
  struct State {
    std::map<std::uint64_t, std::shared_ptr<Running>> running;
    std::uint64_t started = 0;
    std::map<api::Device, std::uint64_t> clock_offsets; // The host's less the device's.
  };

  void finish(std::uint64_t key, EventState end);

  Session &session_;
  Locked<State> state_;
};

} // namespace kcheck

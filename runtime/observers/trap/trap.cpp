#include "runtime/common/os/process.h"
#include "runtime/observers/observers.h"

namespace kcheck {
namespace {

class Trap final : public LaunchObserver {
public:
  using LaunchObserver::LaunchObserver;

  // The debugger is to stop in the application's call, so that waits wherever it safely can.
  After before(Launch &launch) override {
    return [this, &launch](const Enqueued &enqueued) {
      if (enqueued.checked && session_.host.may_wait() && os::is_debugger_attached())
        launch.unlocked([&] { session_.await(enqueued.checked->last_event()); });
    };
  }

  void on_caught_up() override {
    if (session_.reporter.take_new_error() && os::is_debugger_attached())
      os::trap();
  }
};

} // namespace

std::unique_ptr<LaunchObserver> make_trap(Session &session) {
  return std::make_unique<Trap>(session);
}

} // namespace kcheck

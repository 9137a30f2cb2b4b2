#include "runtime/opencl/launches/watchdog.h"

#include "runtime/common/os/interrupt.h"
#include "runtime/opencl/launches/in_flight.h"
#include "runtime/opencl/launches/timing.h"

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace kcheck {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Clock::duration tick_length = 20ms;
// A longer one means that the process stood still, in a debugger or after Ctrl-Z.
constexpr Clock::duration longest_tick = 250ms;

// A thread inherits the mask, and this one must take none of the application's signals.
std::thread start_deaf_thread(auto work) {
  sigset_t all;
  sigset_t original;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &original);
  const std::unique_ptr<sigset_t, void (*)(sigset_t *)> restore(
      &original, [](sigset_t *mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
  return std::thread(work);
}

} // namespace

class Watchdog {
public:
  // This process's.
  static Watchdog &instance();

  void add(const Signal *signal, kc_u32 ticket, Timing timing) {
    const std::lock_guard lock(mutex_);
    if (!is_halted_ && !thread_.joinable())
      thread_ = start_deaf_thread([this] { run(); });
    has_news_ = true;
    timings_[signal].emplace(ticket, std::move(timing));
    if (std::exchange(is_asleep_, false))
      wake_.post();
  }

  void remove(const Signal *signal, kc_u32 ticket) {
    const std::lock_guard lock(mutex_);
    const auto found = timings_.find(signal);
    found->second.erase(ticket);
    if (found->second.empty())
      timings_.erase(found);
    if (timings_.empty())
      stop_listening_for_interrupt();
  }

  Interruption interruption(const Signal *signal, kc_u32 ticket) {
    const std::lock_guard lock(mutex_);
    return timings_.at(signal).at(ticket).interruption.value_or(Interruption());
  }

  bool any_has_started() {
    const std::lock_guard lock(mutex_);
    for (const auto &[signal, timings] : timings_)
      if (timings.contains(signal->started()))
        return true;
    return false;
  }

private:
  // Drivers take themselves apart at exit, so by then the thread must have ended.
  void halt() {
    await_held_interrupt();
    std::unique_lock lock(mutex_);
    is_halted_ = true;
    lock.unlock();
    wake_.post();
    if (thread_.joinable())
      thread_.join();
    lock.lock();
    stop_listening_for_interrupt();
  }

  void run() {
    pthread_setname_np(pthread_self(), "kcheck-watchdog");
    while (!is_halted_) {
      if (falls_asleep())
        wake_.wait();
      else
        tick(await_tick());
    }
  }

  // Returns the seconds that count.
  double await_tick() {
    const auto start = Clock::now();
    wake_.wait_until(start + tick_length);
    const auto length = Clock::now() - start;
    return std::chrono::duration<double>(length < longest_tick ? length : tick_length).count();
  }

  bool falls_asleep() {
    const std::lock_guard lock(mutex_);
    is_asleep_ = !std::exchange(has_news_, false) && timings_.empty() && !is_interrupt_held();
    return is_asleep_;
  }

  void tick(double seconds) {
    const bool is_interrupted = is_interrupt_held();
    const Survey survey = advance(seconds, is_interrupted);
    for (const Concern &concern : survey.concerns)
      follow_up(concern);
    const std::lock_guard lock(mutex_);
    if (is_interrupted && !survey.holds_interrupt) {
      pass_on_interrupt();
      knows_of_interrupt_ = false;
    } else if (survey.any_is_slow && !timings_.empty() && !is_interrupt_held()) {
      listen_for_interrupt(wake_);
    }
  }

  struct Concern {
    const Signal *signal;
    kc_u32 ticket;
    Timing timing;
  };

  struct Survey {
    std::vector<Concern> concerns;
    bool any_is_slow = false;
    bool holds_interrupt = false;
  };

  Survey advance(double seconds, bool is_interrupted) {
    const std::lock_guard lock(mutex_);
    if (is_interrupted && !std::exchange(knows_of_interrupt_, true))
      for (auto &[signal, timings] : timings_)
        for (auto &[ticket, timing] : timings)
          timing.is_interrupted = true;
    Survey survey;
    // Launches that share a signal run one after another.
    for (auto &[signal, timings] : timings_) {
      const auto started = timings.find(signal->started());
      auto &[ticket, timing] = started != timings.end() ? *started : *timings.begin();
      survey.any_is_slow |= timing.age > 0;
      const Timing::Step step = timing.advance(seconds, started != timings.end());
      if (timing.has_started)
        signal->set_timed();
      if (step.is_overdue)
        signal->set_overdue(ticket);
      if (step.signals)
        signal->stop(ticket);
      if (step.asks_driver)
        survey.concerns.push_back({signal, ticket, timing});
      survey.holds_interrupt |= timing.is_interrupted && timing.has_started && !timing.is_given_up;
    }
    return survey;
  }

  void follow_up(const Concern &concern) {
    const auto launch = concern.timing.launch.lock();
    if (!launch || !is_running(*launch, concern.timing.has_started))
      return;
    if (concern.timing.is_given_up)
      return report_unstoppable(*launch, concern.timing);
    if (concern.timing.is_announced)
      return announce_long_launch(*launch, concern.timing);
    const std::lock_guard lock(mutex_);
    if (timings_.contains(concern.signal) && timings_[concern.signal].contains(concern.ticket))
      timings_[concern.signal][concern.ticket].is_said_to_run = true;
  }

  std::mutex mutex_;
  os::Semaphore wake_;
  std::map<const Signal *, std::map<kc_u32, Timing>> timings_;
  std::thread thread_;
  bool has_news_ = false;
  bool is_asleep_ = false;
  std::atomic<bool> is_halted_ = false;
  bool knows_of_interrupt_ = false;
};

Watchdog &Watchdog::instance() {
  // A child of fork() has neither the thread nor the launches, and the mutexes may be stuck.
  static Watchdog *current = [] {
    pthread_atfork(nullptr, nullptr, [] {
      stop_listening_for_interrupt();
      current = new Watchdog();
    });
    std::atexit([] { current->halt(); });
    return new Watchdog();
  }();
  return *current;
}

void LaunchTimer::start(const std::shared_ptr<LaunchInFlight> &launch,
                        std::shared_ptr<Signal> signal) {
  signal_ = std::move(signal);
  ticket_ = signal_->next_ticket();
  Watchdog::instance().add(signal_.get(), ticket_, timing_of(launch, signal_->is_on_cpu()));
  watchdog_ = &Watchdog::instance();
}

void LaunchTimer::finish() {
  if (std::exchange(watchdog_, nullptr) == &Watchdog::instance())
    Watchdog::instance().remove(signal_.get(), ticket_);
}

Interruption LaunchTimer::interruption() const {
  return watchdog_ == &Watchdog::instance() ? watchdog_->interruption(signal_.get(), ticket_)
                                            : Interruption();
}

bool any_launch_has_started() { return Watchdog::instance().any_has_started(); }

} // namespace kcheck

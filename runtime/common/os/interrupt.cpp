#include "runtime/common/os/interrupt.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <thread>

namespace kcheck {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int, siginfo_t *, void *);
using Clock = std::chrono::steady_clock;

// The application may save kcheck's handler, and restore or call it at any later time. So each
// action that was ever displaced has a handler of its own, which is never given to another.
constexpr std::size_t most_actions = 16;
std::array<Action, most_actions> displaced;
std::atomic<std::size_t> displaced_count = 0;

std::atomic<pid_t> listener = 0; // A process id, so that a child of fork() does not listen.
std::atomic<pid_t> holder = 0;
std::atomic<os::Semaphore *> to_wake = nullptr;
std::atomic<Clock::time_point> held_since;

Action current_action() {
  Action action{};
  sigaction(SIGINT, nullptr, &action);
  return action;
}

bool try_to_hold() {
  if (is_interrupt_held())
    return Clock::now() - held_since.load() <
           std::chrono::duration<double>(seconds_to_repeat_signal);
  if (listener != getpid())
    return false;
  held_since = Clock::now();
  holder = getpid();
  to_wake.load()->post();
  return true;
}

void handle(Handler self, std::size_t index, siginfo_t *info, void *context) {
  if (index >= displaced_count)
    return;
  const int saved_errno = errno;
  const Action &action = displaced[index];
  if (current_action().sa_sigaction !=
      self) { // The application's handler calls the one that it replaced.
    if (action.sa_handler != SIG_DFL && (action.sa_flags & SA_SIGINFO) != 0)
      action.sa_sigaction(SIGINT, info, context);
    else if (action.sa_handler != SIG_DFL)
      action.sa_handler(SIGINT);
  } else if (!try_to_hold()) {
    sigaction(SIGINT, &action, nullptr);
    raise(SIGINT);
  }
  errno = saved_errno;
}

template <std::size_t Index>
void handler(int /*signal*/, siginfo_t *info, void *context) {
  handle(handler<Index>, Index, info, context);
}

constexpr auto handlers = []<std::size_t... Indices>(std::index_sequence<Indices...>) {
  return std::array<Handler, most_actions>{handler<Indices>...};
}(std::make_index_sequence<most_actions>());

// Null unless `action` is one of kcheck's.
const Action *displaced_by(const Action &action) {
  for (std::size_t index = 0; index < displaced_count; ++index)
    if (handlers[index] == action.sa_sigaction)
      return &displaced[index];
  return nullptr;
}

// Null if there is no room for another.
Handler handler_for(const Action &action) {
  const std::size_t count = displaced_count;
  for (std::size_t index = 0; index < count; ++index)
    if (displaced[index].sa_handler == action.sa_handler &&
        displaced[index].sa_flags == action.sa_flags)
      return handlers[index];
  if (count == most_actions)
    return nullptr;
  displaced[count] = action;
  ++displaced_count;
  return handlers[count];
}

// Gives way to another thread that has set an action since `expected` was read.
void replace(const Action &expected, const Action &action) {
  Action found{};
  sigaction(SIGINT, &action, &found);
  if (found.sa_handler != expected.sa_handler)
    sigaction(SIGINT, &found, nullptr);
}

void restore_action() {
  const Action current = current_action();
  if (const Action *action = displaced_by(current))
    replace(current, *action);
}

} // namespace

void listen_for_interrupt(os::Semaphore &wake) {
  sigset_t pending;
  sigpending(&pending);
  const Action current = current_action();
  // One that is pending may be the one that was just passed on.
  if (sigismember(&pending, SIGINT) == 1 || current.sa_handler == SIG_IGN)
    return;
  to_wake = &wake;
  listener = getpid();
  Action own{};
  own.sa_sigaction = displaced_by(current) == nullptr ? handler_for(current) : nullptr;
  own.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  if (own.sa_sigaction != nullptr)
    replace(current, own);
}

void stop_listening_for_interrupt() {
  if (listener != 0 && listener.exchange(0) != 0)
    restore_action();
}

void pass_on_interrupt() {
  listener = 0;
  restore_action();
  kill(getpid(), SIGINT);
  holder = 0;
}

bool is_interrupt_held() { return holder != 0 && holder == getpid(); }

void await_held_interrupt() {
  while (is_interrupt_held())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

} // namespace kcheck

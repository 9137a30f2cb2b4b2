#include "tool/supervise/host_process.h"

#include "runtime/common/settings/time_limit.h"
#include "runtime/common/support/process.h"
#include "tool/failure.h"
#include "tool/host/channel.h"
#include "tool/supervise/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <chrono>

namespace kcheck {
namespace {

// Leaves out the time for which the command was suspended, as by Ctrl-Z.
class Stopwatch {
public:
  double read() {
    constexpr double longest_tick = 1;
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    seconds_ += std::min(std::chrono::duration<double>(last_ - before).count(), longest_tick);
    return seconds_;
  }

private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  double seconds_ = 0;
};

Finding timeout_finding(const Message &launch, bool seen_running) {
  Finding finding{
      .kind = "timeout",
      .kernel = launch.kernel,
      .message = fmt::format("kernel `{}` had not finished after {} s", launch.kernel,
                             launch.time_limit + (seen_running ? 0 : launch.start_limit)),
      .locations = {launch.declared},
      .cause = fmt::format("timeout {}:{}", launch.declared.file, launch.declared.line)};
  if (!launch.is_guessed)
    finding.notes.push_back({"launched here", launch.at});
  finding.notes.push_back({seen_running ? launch.details : why_unstoppable({}, false)});
  finding.notes.push_back({"kcheck ended the process, so this launch's own findings and prints are "
                           "lost and the file's later launches did not run; --timeout allows more "
                           "time"});
  return finding;
}

class HostWatch {
public:
  HostWatch(Child &child, int socket, Monitor &monitor)
      : child_(child), socket_(socket), monitor_(monitor) {}

  std::optional<int> run() {
    while (!child_.status()) {
      const auto signal = child_.wait(socket_);
      if (signal) {
        if (signal->number == SIGINT && activity_.kind == Message::Kind::Launching)
          await_report(*signal);
        end_child();
        monitor_.fail(Failure(fmt::format("interrupted while {}", activity_.text)));
        return signal->number;
      }
      const std::optional<Message> message = Channel(socket_).receive();
      monitor_.poll();
      if (message) {
        handle(*message);
        Channel(socket_).acknowledge();
      } else if (!child_.status() && is_overdue()) {
        end_child();
        monitor_.add(timeout_finding(activity_, seen_running_));
        return std::nullopt;
      }
    }
    if (activity_.kind != Message::Kind::Finished)
      report_crash(*child_.status());
    return std::nullopt;
  }

private:
  void handle(const Message &message) {
    if (message.kind == Message::Kind::Say) {
      if (message.level == Level::Error)
        monitor_.fail(Failure(message.text, message.at, message.details));
      else
        monitor_.console().say(message.level, message.text, message.at);
      return;
    }
    if (message.kind == Message::Kind::Guessed) {
      monitor_.console().say(Level::Note,
                             fmt::format("`{}` has no launch line, so kcheck picked this one; "
                                         "paste it into the file to change it",
                                         message.kernel));
      monitor_.console().write(fmt::format("// kcheck-launch: {}\n", message.text));
      return;
    }
    stopwatch_ = {};
    seen_running_ = message.kind == Message::Kind::Running;
    if (!seen_running_)
      activity_ = message;
    monitor_.set_guessed(activity_.is_guessed);
  }

  // The layer stops the launch and reports it, and then the signal ends the host.
  void await_report(const Child::Signal &interrupt) {
    if (!interrupt.from_terminal)
      child_.send(SIGINT);
    for (Stopwatch waited; !child_.status() && waited.read() < seconds_to_stop + 1;) {
      if (child_.wait() && waited.read() > seconds_to_repeat_signal)
        return;
      monitor_.poll();
      // Unanswered, any other message keeps the host from going on.
      if (const auto message = Channel(socket_).receive();
          message && message->kind == Message::Kind::Running)
        Channel(socket_).acknowledge();
    }
  }

  bool is_overdue() {
    return activity_.time_limit > 0 &&
           stopwatch_.read() > activity_.time_limit + (seen_running_ ? 0 : activity_.start_limit);
  }

  void end_child() {
    child_.end();
    monitor_.poll();
  }

  void report_crash(int status) {
    monitor_.fail(Failure(fmt::format("the process that holds the OpenCL driver {} while {}",
                                      describe_status(status), activity_.text),
                          activity_.at));
  }

  Child &child_;
  int socket_;
  Monitor &monitor_;
  Message activity_{Message::Kind::Activity, "starting"};
  bool seen_running_ = false;
  Stopwatch stopwatch_;
};

} // namespace

std::optional<int> run_host(const Invocation &invocation, const std::string &operand,
                            Monitor &monitor) {
  std::array<int, 2> ends{-1, -1};
  const Descriptor own(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0 ? ends[0] : -1,
                       "cannot make a socket");
  std::optional<Descriptor> other(std::in_place, ends[1], "");
  fcntl(own.number(), F_SETFD, FD_CLOEXEC);

  std::vector<std::string> command{std::filesystem::read_symlink("/proc/self/exe"),
                                   std::string(host_command), std::to_string(other->number()),
                                   operand};
  command.insert(command.end(), invocation.words.begin(), invocation.words.end());
  Child child(std::move(command));
  other.reset();
  return HostWatch(child, own.number(), monitor).run();
}

} // namespace kcheck

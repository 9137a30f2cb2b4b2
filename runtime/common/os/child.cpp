#include "runtime/common/os/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cassert>
#include <csignal>
#include <cstring>
#include <system_error>

namespace kcheck::os {
namespace {

constexpr int tick_milliseconds = 25;

using Streams = std::array<File, 3>;

pid_t spawn(const std::filesystem::path &program, const Streams &streams, const std::string &what) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int target = STDIN_FILENO;
  for (const File &stream : streams)
    posix_spawn_file_actions_adddup2(&actions, stream.handle(), target++);
  posix_spawn_file_actions_addclosefrom_np(&actions, target);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t no_signals;
  sigemptyset(&no_signals);
  posix_spawnattr_setsigmask(&attributes, &no_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  // An application's LD_PRELOAD, LD_LIBRARY_PATH or CPATH is not meant for this child.
  const std::array<char *, 1> environment{};
  std::string name = program;
  const std::array<char *, 2> arguments{name.data()};
  pid_t child = 0;
  const int error = posix_spawn(&child, name.c_str(), &actions, &attributes, arguments.data(),
                                environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), what);
  return child;
}

// None if the child still runs, or if something else has reaped it.
std::optional<Termination> reap(pid_t child, int options) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, options)) != child)
    return std::nullopt;
  return WIFEXITED(status) ? Termination{.exit_status = WEXITSTATUS(status)}
                           : Termination{.signal = WTERMSIG(status)};
}

sigset_t set_of(const std::vector<int> &signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals)
    sigaddset(&set, signal);
  return set;
}

// Returns the queue that the signals go to. `signals` keeps only those that it newly blocks.
int block(std::vector<int> &signals) {
  std::signal(SIGCHLD, SIG_DFL); // Were it ignored, a child's status would be lost.
  std::erase_if(signals, [](int signal) {
    struct sigaction action{};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN; // As by nohup.
  });
  const sigset_t held = set_of(signals);
  sigset_t before;
  sigprocmask(SIG_BLOCK, &held, &before);
  std::erase_if(signals, [&](int signal) { return sigismember(&before, signal) == 1; });
  return signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
}

// posix_spawnp() would not run a script that lacks `#!`, as a shell does.
pid_t execute(std::vector<std::string> &command, const HeldSignals &signals) {
  std::vector<char *> argv;
  argv.reserve(command.size() + 1);
  for (std::string &word : command)
    argv.push_back(word.data());
  argv.push_back(nullptr);

  std::array<int, 2> ends{-1, -1};
  const File errors(pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1, "cannot make a pipe");
  const pid_t id = fork();
  if (id == 0) {
    signals.release();
    execvp(argv[0], argv.data());
  }
  const int error = errno;
  File(ends[1], "cannot write to a pipe").write(id <= 0 ? std::to_string(error) : "");
  if (id == 0)
    _exit(EXIT_FAILURE);
  if (const std::string told = errors.read_rest(); !told.empty())
    throw std::system_error(std::stoi(told), std::generic_category(),
                            fmt::format("cannot run '{}'", command[0]));
  return id;
}

} // namespace

std::string Termination::describe() const {
  if (signal == 0)
    return fmt::format("exited with status {}", exit_status);
  if (const char *name = sigabbrev_np(signal))
    return fmt::format("was ended by SIG{} ({})", name, sigdescr_np(signal));
  return fmt::format("was ended by signal {}", signal);
}

FilterResult run_filter(const std::filesystem::path &program, std::string_view input) {
  const std::string what = fmt::format("cannot run '{}'", program.native());
  // Unlike pipes, files in memory raise no SIGPIPE and are not held open by another thread's fork.
  const Streams streams{File::in_memory(what), File::in_memory(what), File::in_memory(what)};
  streams[STDIN_FILENO].write(input);
  lseek(streams[STDIN_FILENO].handle(), 0, SEEK_SET);
  // Even when this fails because something else reaped the child, the child has ended.
  const std::optional<Termination> termination = reap(spawn(program, streams, what), 0);
  return {streams[STDOUT_FILENO].read_from(0), streams[STDERR_FILENO].read_from(0), termination};
}

HeldSignals::HeldSignals(std::vector<int> numbers)
    : newly_blocked_(std::move(numbers)), queue_(block(newly_blocked_), "cannot wait for signals") {
}

void HeldSignals::wait(const File *input) const {
  std::array<pollfd, 2> files{
      {{queue_.handle(), POLLIN}, {input != nullptr ? input->handle() : -1, POLLIN}}};
  poll(files.data(), files.size(), tick_milliseconds);
}

std::optional<Signal> HeldSignals::take() const {
  for (signalfd_siginfo info{}; read(queue_.handle(), &info, sizeof info) > 0;) {
    const int number = static_cast<int>(info.ssi_signo);
    // A terminal that hangs up tells only its session's leader.
    const bool is_for_leader = number == SIGHUP && getsid(0) == getpid();
    if (number != SIGCHLD && number != SIGTTOU)
      return Signal{number, number == SIGINT, info.ssi_code == SI_KERNEL && !is_for_leader};
  }
  return std::nullopt;
}

void HeldSignals::release() const {
  const sigset_t blocked = set_of(newly_blocked_);
  sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
}

// SIGTTOU would stop this process once a debugger has handed the terminal to its inferior.
Child::Child(std::vector<std::string> command)
    : signals_({SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGTTOU}),
      id_(execute(command, signals_)) {}

std::optional<Signal> Child::wait(const File *input) {
  signals_.wait(input);
  if (!termination_)
    termination_ = reap(id_, WNOHANG);
  std::optional<Signal> signal = signals_.take();
  // This may be the last call, and a signal left in the queue would then end this process.
  if (termination_)
    while (const std::optional<Signal> later = signals_.take())
      signal = later;
  return signal;
}

void Child::pass_on(const Signal &signal) const {
  if (!termination_ && !signal.reached_children)
    kill(id_, signal.number);
}

void Child::end() {
  if (!termination_ && kill(id_, SIGKILL) == 0)
    termination_ = reap(id_, 0);
}

Workers::Workers() : signals_({SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {}

void Workers::start(std::size_t number, const Task &task) {
  constexpr const char *failure = "cannot start a worker process";
  File value = File::in_memory(failure);
  const pid_t id = fork();
  if (id < 0)
    throw_last_error(failure);
  if (id > 0) {
    running_.emplace(id, Running{number, std::move(value)});
    return;
  }
  signals_.release();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  try {
    value.write(task());
    _exit(0);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "kcheck: error: %s\n", error.what());
    _exit(2);
  }
}

Workers::Result Workers::wait() {
  assert(!running_.empty());
  for (;;) {
    for (const auto &[id, task] : running_)
      if (const std::optional<Termination> end = reap(id, WNOHANG)) {
        const auto ended = running_.extract(id);
        return {ended.mapped().number, end->failed() ? "" : ended.mapped().value.read_from(0),
                *end};
      }
    signals_.wait(nullptr);
    if (const std::optional<Signal> signal = signals_.take()) {
      signal_ = signal->number;
      if (!signal->reached_children)
        for (const auto &[id, task] : running_)
          kill(id, signal->number);
    }
  }
}

} // namespace kcheck::os

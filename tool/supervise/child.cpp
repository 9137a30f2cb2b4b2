#include "tool/supervise/child.h"

#include "tool/failure.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace kcheck {
namespace {

constexpr int tick_milliseconds = 25;

bool is_ignored(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

sigset_t watched_signals() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
    if (!is_ignored(signal)) // As under nohup.
      sigaddset(&set, signal);
  return set;
}

int hold_signals(sigset_t &original) {
  std::signal(SIGCHLD, SIG_DFL); // Were it ignored, the child's status would be lost.
  const sigset_t watched = watched_signals();
  sigset_t blocked = watched;
  sigaddset(&blocked, SIGTTOU); // A debugger hands the terminal to its inferior.
  sigprocmask(SIG_BLOCK, &blocked, &original);
  return signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

// Not posix_spawnp, which will not run a script that lacks `#!` as a shell does.
pid_t start(std::vector<std::string> &command, const sigset_t &mask) {
  std::vector<char *> argv;
  argv.reserve(command.size() + 1);
  for (std::string &word : command)
    argv.push_back(word.data());
  argv.push_back(nullptr);

  std::array<int, 2> ends{-1, -1};
  const Descriptor errors(pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1, "cannot make a pipe");
  const pid_t id = fork();
  if (id == 0) {
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    execvp(argv[0], argv.data());
  }
  if (id <= 0)
    write_all(ends[1], std::strerror(errno), "cannot write to a pipe");
  if (id == 0)
    _exit(CouldNotCheck);
  close(ends[1]);
  if (const std::string error = read_all(errors.number(), "cannot read a pipe"); !error.empty())
    throw Failure(fmt::format("cannot run '{}': {}", command[0], error));
  return id;
}

} // namespace

Child::Child(std::vector<std::string> command)
    : signals_(hold_signals(original_mask_), "cannot watch for signals"),
      id_(start(command, original_mask_)) {}

Child::~Child() {
  end();
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

std::optional<Child::Signal> Child::wait(int descriptor) {
  std::array<pollfd, 2> watched{{{signals_.number(), POLLIN}, {descriptor, POLLIN}}};
  poll(watched.data(), watched.size(), tick_milliseconds);
  if (int status = 0; !status_ && waitpid(id_, &status, WNOHANG) == id_)
    status_ = status;
  std::optional<Signal> signal;
  for (signalfd_siginfo info{}; read(signals_.number(), &info, sizeof info) > 0;) {
    if (info.ssi_signo == SIGCHLD)
      continue;
    signal = {static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL};
    if (!status_)
      break;
  }
  return signal;
}

void Child::send(int signal) const {
  if (!status_)
    kill(id_, signal);
}

void Child::end() {
  if (status_)
    return;
  send(SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
  status_ = status;
}

} // namespace kcheck

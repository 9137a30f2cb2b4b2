#include "tool/batch/workers.h"

#include "tool/failure.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kcheck {
namespace {

constexpr const char *failure = "cannot start a process for a file";

Descriptor file_in_memory() { return {memfd_create("kcheck", MFD_CLOEXEC), failure}; }

std::string contents_of(const Descriptor &file) {
  lseek(file.number(), 0, SEEK_SET);
  return read_all(file.number(), failure);
}

[[noreturn]] void work(const Workers::Task &task, const Descriptor &result) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  try {
    const Descriptor printed = file_in_memory();
    dup2(printed.number(), STDOUT_FILENO);
    Fields transcript;
    task(transcript);
    transcript.push_back({"printed", contents_of(printed)});
    write_all(result.number(), encode_fields(transcript), failure);
    _exit(0);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "kcheck: error: %s\n", error.what());
    _exit(CouldNotCheck);
  }
}

} // namespace

Workers::Workers() {
  std::signal(SIGCHLD, SIG_DFL);
  sigemptyset(&watched_);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP})
    if (struct sigaction action{};
        sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&watched_, signal);
  sigprocmask(SIG_BLOCK, &watched_, &original_mask_);
}

Workers::~Workers() { sigprocmask(SIG_SETMASK, &original_mask_, nullptr); }

void Workers::start(std::size_t number, const Task &task) {
  Descriptor result = file_in_memory();
  const pid_t id = fork();
  if (id < 0)
    throw std::system_error(errno, std::generic_category(), failure);
  if (id == 0) {
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
    work(task, result);
  }
  running_.emplace(id, Running{number, std::move(result)});
}

Workers::Result Workers::wait() {
  for (;;) {
    for (const auto &[id, running] : running_)
      if (int status = 0; waitpid(id, &status, WNOHANG) == id) {
        const auto ended = running_.extract(id);
        return {ended.mapped().number,
                status == 0 ? decode_fields(contents_of(ended.mapped().transcript)) : Fields(),
                status};
      }
    siginfo_t info{};
    if (sigwaitinfo(&watched_, &info) < 0 || info.si_signo == SIGCHLD)
      continue;
    signal_ = info.si_signo;
    if (info.si_code != SI_KERNEL) // A terminal has told them itself.
      for (const auto &[id, running] : running_)
        kill(id, info.si_signo);
  }
}

} // namespace kcheck

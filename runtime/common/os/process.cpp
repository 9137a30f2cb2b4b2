#include "runtime/common/os/process.h"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace kcheck::os {

int process_id() { return getpid(); }
const char *program_name() { return program_invocation_short_name; }
std::filesystem::path executable_path() { return "/proc/self/exe"; }

std::string host_name() {
  utsname machine{};
  uname(&machine);
  return machine.nodename;
}

int usable_processors() {
  cpu_set_t processors;
  CPU_ZERO(&processors);
  sched_getaffinity(0, sizeof processors, &processors);
  return CPU_COUNT(&processors);
}

// getrusage() would give the peak, which a process inherits from the one that started it.
std::uint64_t resident_bytes() {
  std::uint64_t all_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

void set_variable(const char *name, const std::string &value) { setenv(name, value.c_str(), 1); }
void unset_variable(const char *name) { unsetenv(name); }

std::vector<std::string_view> all_variables() {
  std::vector<std::string_view> variables;
  for (char **each = environ; each != nullptr && *each != nullptr; ++each)
    variables.emplace_back(*each);
  return variables;
}

bool is_debugger_attached() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
    if (line.starts_with("TracerPid:"))
      return !line.ends_with("\t0");
  return false;
}

void trap() { std::raise(SIGTRAP); }

void exit_at_once(int status) {
  if (ftrylockfile(stdout) == 0)
    std::fflush(stdout);
  std::_Exit(status);
}

void end_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }
void on_fork_in_child(void (*hook)()) { pthread_atfork(nullptr, nullptr, hook); }

// An ignored signal would not interrupt a read, and neither would a handler from std::signal().
SurviveSignal::SurviveSignal(Kind kind) : number_(kind == Interrupt ? SIGINT : SIGPIPE) {
  struct sigaction action{};
  action.sa_handler = kind == Interrupt ? +[](int) {} : SIG_IGN;
  struct sigaction previous{};
  sigaction(number_, &action, &previous);
  previous_ = previous.sa_handler;
}

SurviveSignal::~SurviveSignal() { std::signal(number_, previous_); }

} // namespace kcheck::os

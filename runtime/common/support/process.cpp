#include "runtime/common/support/process.h"

#include "runtime/common/support/files.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

namespace kcheck {
namespace {

using Streams = std::array<Descriptor, 3>;

pid_t spawn(const std::filesystem::path &program, const Streams &streams, const std::string &what) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int target = STDIN_FILENO;
  for (const Descriptor &stream : streams)
    posix_spawn_file_actions_adddup2(&actions, stream.number(), target++);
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

} // namespace

FilterResult run_filter(const std::filesystem::path &program, std::string_view input) {
  const std::string what = fmt::format("cannot run '{}'", program.native());
  // Unlike pipes, files in memory raise no SIGPIPE and are not held open by another thread's fork.
  const auto in_memory = [&] { return Descriptor(memfd_create("kcheck", MFD_CLOEXEC), what); };
  const Streams streams{in_memory(), in_memory(), in_memory()};
  const auto rewound = [&](int stream) {
    lseek(streams.at(stream).number(), 0, SEEK_SET);
    return streams.at(stream).number();
  };
  write_all(rewound(STDIN_FILENO), input, what);
  rewound(STDIN_FILENO);

  const pid_t child = spawn(program, streams, what);
  int status = 0;
  // Even when this fails because something else reaped the child, the child has ended.
  const bool reaped = TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child;
  return {.output = read_all(rewound(STDOUT_FILENO), what),
          .errors = read_all(rewound(STDERR_FILENO), what),
          .status = reaped ? std::optional(status) : std::nullopt};
}

std::string describe_status(int status) {
  if (WIFEXITED(status))
    return fmt::format("exited with status {}", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  if (const char *name = sigabbrev_np(signal))
    return fmt::format("was ended by SIG{} ({})", name, sigdescr_np(signal));
  return fmt::format("was ended by signal {}", signal);
}

} // namespace kcheck

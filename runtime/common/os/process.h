// The calling process, its environment and its machine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kcheck::os {

int process_id();
// The name that the program was started by, without its folder.
const char *program_name();
// Leads to the program's file, perhaps through a link.
std::filesystem::path executable_path();
std::string host_name();
// How many processors this process may run on.
int usable_processors();
std::uint64_t resident_bytes();

// To read one variable, use std::getenv.
void set_variable(const char *name, const std::string &value);
void unset_variable(const char *name);
// Each is NAME=VALUE.
std::vector<std::string_view> all_variables();

bool is_debugger_attached();
// Stops this thread in the debugger. Without a debugger, it ends the process.
void trap();

// Runs no exit handlers, which are unsafe while other threads work. It flushes C's stdout first,
// unless another thread is using that.
[[noreturn]] void exit_at_once(int status);
// Has this process killed when its parent ends.
void end_with_parent();
// Has `hook` called in the child of every later fork(), where no other thread exists.
void on_fork_in_child(void (*hook)());

// While it lives, the signal does not end the process, and a read or write that meets it fails.
// It is for the command only, since an application decides that for itself.
class SurviveSignal {
public:
  enum Kind : std::uint8_t { BrokenPipe, Interrupt };

  explicit SurviveSignal(Kind kind);
  SurviveSignal(const SurviveSignal &) = delete;
  ~SurviveSignal();

private:
  int number_;
  void (*previous_)(int);
};

} // namespace kcheck::os

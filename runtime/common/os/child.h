// Child processes. A failure to start one throws std::system_error.
#pragma once

#include "runtime/common/os/file.h"

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace kcheck::os {

// How a process ended.
struct Termination {
  int exit_status = 0;
  int signal = 0; // Not 0 if a signal ended it.

  [[nodiscard]] bool failed() const { return exit_status != 0 || signal != 0; }
  // "exited with status 3", "was ended by SIGSEGV (Segmentation fault)"
  [[nodiscard]] std::string describe() const;
};

struct FilterResult {
  std::string output;
  std::string errors;
  // None where the application ignores SIGCHLD or reaps every child.
  std::optional<Termination> termination;
};

// Runs `program` on `input` to its end, without the caller's environment, open files and signal
// mask. It is safe inside any threaded application.
FilterResult run_filter(const std::filesystem::path &program, std::string_view input);

// A signal that would have ended this process.
struct Signal {
  int number = 0;
  bool is_interrupt = false;     // It is the signal of Ctrl-C.
  bool reached_children = false; // A terminal sent it to them too.
};

// Keeps signals from taking effect while it lives. It is a part of the two classes below.
class HeldSignals {
public:
  explicit HeldSignals(std::vector<int> numbers);
  ~HeldSignals() { release(); }

  // Returns within a few hundredths of a second, and at once if a child ends, a signal comes or
  // `input` can be read.
  void wait(const File *input) const;
  [[nodiscard]] std::optional<Signal> take() const;
  void release() const;

private:
  std::vector<int> newly_blocked_;
  File queue_;
};

// A program that this process outlives. Meanwhile, the signals that would end this process come
// out of wait().
class Child {
public:
  // Looks for command[0] in PATH.
  explicit Child(std::vector<std::string> command);
  ~Child() { end(); }

  // Waits as HeldSignals::wait() does.
  std::optional<Signal> wait(const File *input = nullptr);
  // Sends the signal, unless the child has had it already.
  void pass_on(const Signal &signal) const;
  // Kills the child and waits until it is gone.
  void end();

  // None until wait() has seen the child end.
  [[nodiscard]] std::optional<Termination> termination() const { return termination_; }

private:
  HeldSignals signals_;
  int id_;
  std::optional<Termination> termination_;
};

// Runs tasks side by side, each in a copy of this process. While it lives, the signals that would
// end this process go to the tasks.
class Workers {
public:
  Workers();

  // A task that throws shows the error, and exits with status 2.
  using Task = std::function<std::string()>;
  void start(std::size_t number, const Task &task);

  struct Result {
    std::size_t number = 0;
    std::string value; // What the task returned, or nothing if its process failed.
    Termination termination;
  };
  // Waits until a task ends. One has to be running.
  Result wait();

  [[nodiscard]] std::size_t running() const { return running_.size(); }
  // The number of the signal that interrupted this process, if one did.
  [[nodiscard]] std::optional<int> signal() const { return signal_; }

private:
  struct Running {
    std::size_t number;
    File value;
  };

  HeldSignals signals_;
  std::map<int, Running> running_; // By process id.
  std::optional<int> signal_;
};

} // namespace kcheck::os

#pragma once

#include "runtime/common/support/files.h"

#include <csignal>
#include <vector>

namespace kcheck {

// A child process that the command outlives. While it exists, the signals that would end the
// command are held back and come out of wait().
class Child {
public:
  // Looks for command[0] in PATH. Throws Failure if it cannot be run.
  explicit Child(std::vector<std::string> command);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child();

  struct Signal {
    int number = 0;
    bool from_terminal = false; // Then the child has had it too.
  };

  // Returns within a few hundredths of a second, sooner if the child ends or `descriptor` has
  // input.
  std::optional<Signal> wait(int descriptor = -1);
  void send(int signal) const;
  // Kills the child and waits until it is gone.
  void end();

  // As waitpid() gives it, once wait() has seen the child end.
  [[nodiscard]] std::optional<int> status() const { return status_; }

private:
  sigset_t original_mask_{};
  Descriptor signals_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

} // namespace kcheck

#pragma once

#include "runtime/common/support/fields.h"
#include "runtime/common/support/files.h"

#include <csignal>
#include <functional>
#include <map>

namespace kcheck {

// Runs tasks side by side, each in a forked copy of the command. While it exists, the signals that
// would end the command go to the tasks.
class Workers {
public:
  Workers();
  Workers(const Workers &) = delete;
  Workers &operator=(const Workers &) = delete;
  ~Workers();

  using Task = std::function<void(Fields &transcript)>;
  void start(std::size_t number, const Task &task);

  struct Result {
    std::size_t number = 0;
    Fields transcript; // Ends with `printed`, all that went to the standard output.
    int status = 0;    // As waitpid() gives it. Unless it is 0, there is no transcript.
  };
  // Until a task ends. One has to be running.
  Result wait();

  [[nodiscard]] std::size_t running() const { return running_.size(); }
  // The signal that interrupted the command, if one did.
  [[nodiscard]] std::optional<int> signal() const { return signal_; }

private:
  struct Running {
    std::size_t number;
    Descriptor transcript;
  };

  sigset_t watched_{};
  sigset_t original_mask_{};
  std::map<pid_t, Running> running_;
  std::optional<int> signal_;
};

} // namespace kcheck

// How the host process tells the command what it is doing. The host waits until each message has
// been dealt with, so messages, findings and prints appear in the order that they happened.
#pragma once

#include "runtime/common/os/file.h"
#include "runtime/common/report/text.h"

#include <optional>

namespace kcheck {

struct Message {
  enum class Kind : std::uint8_t {
    Say,       // `level`, `text`, `at`, `details`
    Guessed,   // `text` is the launch line that was picked for `kernel`.
    Activity,  // `text` is what a crash would interrupt, such as "building 'a.cl'". Ends a launch.
    Launching, // Also an activity; with `at` and the fields below.
    Running,   // The device has started on the launch.
    Finished,  // Nothing more will come.
  };
  Kind kind = Kind::Say;
  std::string text;
  Location at;
  Level level = Level::Note;
  std::string details;

  std::string kernel;
  Location declared;
  bool is_guessed = false;
  double time_limit = 0;  // Seconds from Running; 0 is none.
  double start_limit = 0; // Seconds more where Running never comes.
};

// The hidden first argument that makes kcheck the host. The socket's number and the operand to
// work on follow, then the user's own command line.
inline constexpr std::string_view host_command = "--internal-host";

class Channel {
public:
  explicit Channel(os::File socket) : socket_(std::move(socket)) {}

  void send(const Message &message) const;
  void say(Level level, std::string text, Location at = {}) const;
  void announce(std::string activity, Location at = {}) const;

  // Nothing where no message is waiting.
  [[nodiscard]] std::optional<Message> receive() const;
  void acknowledge() const;

  [[nodiscard]] const os::File &socket() const { return socket_; }

private:
  os::File socket_;
};

} // namespace kcheck

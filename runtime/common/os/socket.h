// Sockets between kcheck's processes on one machine. A failure to make one throws
// std::system_error.
#pragma once

#include "runtime/common/os/file.h"

#include <optional>
#include <utility>

namespace kcheck::os {

// Two connected ends. Children inherit the second, and pass its handle to inherited_socket().
std::pair<File, File> connected_sockets();
File inherited_socket(int handle, std::string failure);

// Whether a byte can be received without waiting.
bool has_input(const File &socket);
// Waits for `size` bytes. None if the other end is closed first.
std::optional<std::string> receive(const File &socket, std::size_t size);

// Receives short messages under a name. It needs neither room on a disk nor the right to write.
class Mailbox {
public:
  explicit Mailbox(const std::string &name);

  // The oldest message that has not been taken.
  std::optional<std::string> take();

  // Never waits, and does nothing if there is no such mailbox. A long message is cut short.
  static void send(const std::string &name, std::string_view message);

private:
  File socket_;
};

} // namespace kcheck::os

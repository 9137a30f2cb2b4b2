// How a checked process tells the command that it has no journal, so that the run does not pass.
// The command keeps a mailbox that is named after the journals' folder.
#pragma once

#include "runtime/common/os/socket.h"

namespace kcheck {

inline os::Mailbox listen_for_alarms(const std::filesystem::path &folder) {
  return os::Mailbox(folder.filename());
}

// Does nothing if nobody listens.
inline void raise_alarm(const std::filesystem::path &folder, std::string_view why) {
  os::Mailbox::send(folder.filename(), why);
}

} // namespace kcheck

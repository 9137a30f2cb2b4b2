// How a checked process tells the command that it has no journal, so that the run does not pass.
// It is a datagram socket in the abstract namespace, which needs neither room on a disk nor the
// right to write there, and which is named after the journals' folder.
#pragma once

#include "runtime/common/support/files.h"

#include <optional>

namespace kcheck {

// Does nothing if nobody listens.
void raise_alarm(const std::filesystem::path &folder, std::string_view why);

class AlarmListener {
public:
  // Throws std::system_error.
  explicit AlarmListener(const std::filesystem::path &folder);

  // The reason of the oldest alarm that has not been taken.
  std::optional<std::string> take();

private:
  Descriptor socket_;
};

} // namespace kcheck

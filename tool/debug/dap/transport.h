// The Debug Adapter Protocol's framing, on the standard input and output.
#pragma once

#include "runtime/common/os/file.h"

#include <optional>

namespace kcheck::debug {

// Takes both streams for itself. Kernels and applications get no input, and what they print is
// kept for take_printed().
class Transport {
public:
  Transport();
  Transport(const Transport &) = delete;
  Transport &operator=(const Transport &) = delete;
  ~Transport();

  // None at the end of the input. Throws Failure for what is no message.
  std::optional<std::string> receive();
  void send(std::string_view message) const;
  // The end of it, if it is long.
  std::string take_printed();

private:
  bool read_more();

  os::File input_;
  os::File output_;
  os::File errors_;
  os::File printed_;
  std::string unread_;
};

} // namespace kcheck::debug

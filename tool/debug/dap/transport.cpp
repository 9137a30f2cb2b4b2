#include "tool/debug/dap/transport.h"

#include "runtime/common/support/strings.h"
#include "tool/debug/listing.h"
#include "tool/failure.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck::debug {
namespace {

constexpr std::size_t longest_header = 4 << 10;
constexpr std::size_t longest_message = 16 << 20;
constexpr std::uint64_t most_printed_bytes = 1 << 20;

std::size_t length_in(std::string_view header) {
  constexpr std::string_view name = "Content-Length:";
  for (const std::string_view line : split(header, "\r\n"))
    if (line.starts_with(name))
      if (const auto length = whole_number(trim(line.substr(name.size())));
          length && *length <= longest_message)
        return *length;
  throw Failure("--dap: a message needs a Content-Length of at most 16 MiB");
}

} // namespace

Transport::Transport()
    : input_(os::standard_input().duplicate("cannot read from the editor")),
      output_(os::standard_output().duplicate("cannot write to the editor")),
      errors_(os::standard_error().duplicate("cannot use the standard error")),
      printed_(os::File::in_memory("cannot keep what is printed")) {
  os::File::null_device().replace(os::standard_input());
  printed_.replace(os::standard_output());
  printed_.replace(os::standard_error());
}

Transport::~Transport() { errors_.replace(os::standard_error()); }

bool Transport::read_more() try {
  const std::string more = input_.read_some();
  unread_ += more;
  return !more.empty();
} catch (const std::system_error &) {
  return false; // An editor that resets its connection has left, like one that closes it.
}

std::optional<std::string> Transport::receive() {
  constexpr std::string_view gap = "\r\n\r\n";
  while (unread_.find(gap) == std::string::npos) {
    if (unread_.size() > longest_header)
      throw Failure("--dap: the input is not the Debug Adapter Protocol");
    if (!read_more())
      return std::nullopt;
  }
  const std::size_t start = unread_.find(gap) + gap.size();
  const std::size_t length = length_in({unread_.data(), start});
  while (unread_.size() < start + length)
    if (!read_more())
      return std::nullopt;
  std::string message = unread_.substr(start, length);
  unread_.erase(0, start + length);
  return message;
}

void Transport::send(std::string_view message) const {
  output_.write(fmt::format("Content-Length: {}\r\n\r\n{}", message.size(), message));
}

std::string Transport::take_printed() {
  const std::uint64_t skipped = std::max(printed_.size(), most_printed_bytes) - most_printed_bytes;
  const std::string text = printed_.read_from(skipped);
  printed_.clear();
  return skipped == 0 ? text : "[earlier output is left out]\n" + text;
}

} // namespace kcheck::debug

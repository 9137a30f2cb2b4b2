#include "tool/debug/dap/wire.h"

#include "runtime/common/support/strings.h"
#include "tool/debug/listing.h"
#include "tool/failure.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

namespace kcheck::debug {
namespace {

constexpr std::size_t longest_header = 4 << 10;
constexpr std::size_t longest_message = 16 << 20;
constexpr off_t most_printed_bytes = 1 << 20;

Descriptor copy_of(int descriptor) {
  return {fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "cannot use a standard stream"};
}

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

Wire::Wire()
    : input_(copy_of(STDIN_FILENO)), output_(copy_of(STDOUT_FILENO)),
      errors_(copy_of(STDERR_FILENO)),
      printed_(memfd_create("printed", MFD_CLOEXEC), "cannot keep what is printed") {
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC), "cannot open /dev/null");
  fcntl(printed_.number(), F_SETFL, O_APPEND);
  dup2(nothing.number(), STDIN_FILENO);
  dup2(printed_.number(), STDOUT_FILENO);
  dup2(printed_.number(), STDERR_FILENO);
}

Wire::~Wire() { dup2(errors_.number(), STDERR_FILENO); }

bool Wire::read_more() {
  std::array<char, 4096> bytes{};
  const ssize_t count = TEMP_FAILURE_RETRY(read(input_.number(), bytes.data(), bytes.size()));
  if (count > 0)
    unread_.append(bytes.data(), count);
  return count > 0;
}

std::optional<std::string> Wire::receive() {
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

void Wire::send(std::string_view message) const {
  write_all(output_.number(), fmt::format("Content-Length: {}\r\n\r\n{}", message.size(), message),
            "cannot write to the editor");
}

std::string Wire::take_printed() {
  const int file = printed_.number();
  const off_t skipped = std::max(lseek(file, 0, SEEK_END), most_printed_bytes) - most_printed_bytes;
  lseek(file, skipped, SEEK_SET);
  const std::string text = read_all(file, "cannot read what was printed");
  std::ignore = ftruncate(file, 0);
  return skipped == 0 ? text : "[earlier output is left out]\n" + text;
}

} // namespace kcheck::debug

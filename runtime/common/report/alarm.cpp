#include "runtime/common/report/alarm.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace kcheck {
namespace {

constexpr std::size_t longest_reason = 4096;

int open_socket() { return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

// A name that starts with a zero byte is in the abstract namespace.
sockaddr_un address_for(const std::filesystem::path &folder) {
  sockaddr_un address{.sun_family = AF_UNIX};
  folder.filename().native().copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return address;
}

} // namespace

void raise_alarm(const std::filesystem::path &folder, std::string_view why) {
  const sockaddr_un address = address_for(folder);
  const int sender = open_socket();
  if (sender < 0)
    return;
  sendto(sender, why.data(), std::min(why.size(), longest_reason), 0,
         reinterpret_cast<const sockaddr *>(&address), sizeof address);
  close(sender);
}

AlarmListener::AlarmListener(const std::filesystem::path &folder)
    : socket_(open_socket(), "cannot make a socket") {
  const sockaddr_un address = address_for(folder);
  if (bind(socket_.number(), reinterpret_cast<const sockaddr *>(&address), sizeof address) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot name a socket");
}

std::optional<std::string> AlarmListener::take() {
  std::string why(longest_reason, '\0');
  const ssize_t size = recv(socket_.number(), why.data(), why.size(), 0);
  return size < 0 ? std::nullopt : std::optional(why.substr(0, size));
}

} // namespace kcheck

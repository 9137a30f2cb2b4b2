#include "runtime/common/os/socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace kcheck::os {
namespace {

constexpr const char *failure = "cannot make a socket";
constexpr std::size_t longest_message = 4096;

int datagram_socket() { return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

// A name that starts with a zero byte is in the abstract namespace.
sockaddr_un address_for(const std::string &name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return address;
}

} // namespace

std::pair<File, File> connected_sockets() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw_last_error(failure);
  return {inherited_socket(ends[0], failure), File(ends[1], failure)};
}

File inherited_socket(int handle, std::string failure) {
  fcntl(handle, F_SETFD, FD_CLOEXEC);
  return {handle, std::move(failure)};
}

bool has_input(const File &socket) {
  char byte = 0;
  return recv(socket.handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 1;
}

std::optional<std::string> receive(const File &socket, std::size_t size) {
  std::string bytes(size, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(recv(socket.handle(), bytes.data(), size, MSG_WAITALL));
  return count == std::ssize(bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

Mailbox::Mailbox(const std::string &name) : socket_(datagram_socket(), failure) {
  const sockaddr_un address = address_for(name);
  if (bind(socket_.handle(), reinterpret_cast<const sockaddr *>(&address), sizeof address) != 0)
    throw_last_error("cannot name a socket");
}

std::optional<std::string> Mailbox::take() {
  std::string message(longest_message, '\0');
  const ssize_t size = recv(socket_.handle(), message.data(), message.size(), 0);
  return size < 0 ? std::nullopt : std::optional(message.substr(0, size));
}

void Mailbox::send(const std::string &name, std::string_view message) {
  const sockaddr_un address = address_for(name);
  const int sender = datagram_socket();
  if (sender < 0)
    return;
  sendto(sender, message.data(), std::min(message.size(), longest_message), 0,
         reinterpret_cast<const sockaddr *>(&address), sizeof address);
  close(sender);
}

} // namespace kcheck::os

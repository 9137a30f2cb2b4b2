#include "tool/host/channel.h"

#include "runtime/common/support/files.h"

#include <nlohmann/json.hpp>
#include <sys/socket.h>
#include <unistd.h>

namespace kcheck {
namespace {

using nlohmann::json;

json pack(const Location &at) { return {at.file, at.line, at.column, at.length, at.source_line}; }

Location unpack(const json &at) { return {at[0], at[1], at[2], at[3], at[4]}; }

bool receive_all(int socket, void *to, std::size_t size) {
  return TEMP_FAILURE_RETRY(recv(socket, to, size, MSG_WAITALL)) == static_cast<ssize_t>(size);
}

} // namespace

void Channel::send(const Message &message) const {
  std::string bytes;
  json::to_cbor({message.kind, message.text, pack(message.at), message.level, message.details,
                 message.kernel, pack(message.declared), message.is_guessed, message.time_limit,
                 message.start_limit},
                bytes);
  const std::size_t size = bytes.size();
  bytes.insert(0, reinterpret_cast<const char *>(&size), sizeof size);
  write_all(socket_, bytes, "the command has gone");
  char reply = 0;
  receive_all(socket_, &reply, 1);
}

void Channel::say(Level level, std::string text, Location at) const {
  send({Message::Kind::Say, std::move(text), std::move(at), level});
}

void Channel::announce(std::string activity, Location at) const {
  send({Message::Kind::Activity, std::move(activity), std::move(at)});
}

std::optional<Message> Channel::receive() const {
  std::size_t size = 0;
  if (recv(socket_, &size, 1, MSG_PEEK | MSG_DONTWAIT) != 1 ||
      !receive_all(socket_, &size, sizeof size))
    return std::nullopt;
  std::string bytes(size, '\0');
  if (!receive_all(socket_, bytes.data(), size))
    return std::nullopt;
  const json part = json::from_cbor(bytes);
  return Message{part[0], part[1],         unpack(part[2]), part[3], part[4],
                 part[5], unpack(part[6]), part[7],         part[8], part[9]};
}

void Channel::acknowledge() const { ::send(socket_, "", 1, MSG_NOSIGNAL); }

} // namespace kcheck

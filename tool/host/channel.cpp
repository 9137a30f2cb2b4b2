#include "tool/host/channel.h"

#include "runtime/common/os/process.h"
#include "runtime/common/os/socket.h"

#include <nlohmann/json.hpp>

namespace kcheck {
namespace {

using nlohmann::json;

json pack(const Location &at) { return {at.file, at.line, at.column, at.length, at.source_line}; }

Location unpack(const json &at) { return {at[0], at[1], at[2], at[3], at[4]}; }

} // namespace

void Channel::send(const Message &message) const {
  std::string bytes;
  json::to_cbor({message.kind, message.text, pack(message.at), message.level, message.details,
                 message.kernel, pack(message.declared), message.is_guessed, message.time_limit,
                 message.start_limit},
                bytes);
  const std::size_t size = bytes.size();
  bytes.insert(0, reinterpret_cast<const char *>(&size), sizeof size);
  socket_.write(bytes);
  os::receive(socket_, 1);
}

void Channel::say(Level level, std::string text, Location at) const {
  send({Message::Kind::Say, std::move(text), std::move(at), level});
}

void Channel::announce(std::string activity, Location at) const {
  send({Message::Kind::Activity, std::move(activity), std::move(at)});
}

std::optional<Message> Channel::receive() const {
  std::size_t size = 0;
  const auto header = os::has_input(socket_) ? os::receive(socket_, sizeof size) : std::nullopt;
  if (!header)
    return std::nullopt;
  header->copy(reinterpret_cast<char *>(&size), sizeof size);
  const std::optional<std::string> bytes = os::receive(socket_, size);
  if (!bytes)
    return std::nullopt;
  const json part = json::from_cbor(*bytes);
  return Message{part[0], part[1],         unpack(part[2]), part[3], part[4],
                 part[5], unpack(part[6]), part[7],         part[8], part[9]};
}

void Channel::acknowledge() const {
  const os::SurviveSignal closed(os::SurviveSignal::BrokenPipe);
  socket_.try_write("+");
}

} // namespace kcheck

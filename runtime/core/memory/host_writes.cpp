#include "runtime/core/memory/host_writes.h"

#include <algorithm>

namespace kcheck {
namespace {

Owned<api::Event> set_written(const QueueInfo &queue, Waits waits, const ShadowedBlock &to) {
  Backend &backend = to.shadow->backend;
  const InitMap map = to.shadow->note_write(to.block);
  if (!map)
    return nullptr;
  if (!to.block.has_gaps())
    return backend.fill(queue, waits, map.get(), to.block.start, to.block.bytes(), 1);
  const std::vector<std::uint8_t> ones(to.block.bytes(), 1);
  const InitMap source = backend.allocate(to.shadow->context, ones.size(), ones.data(), false);
  return backend.copy(queue, waits, source.get(), {0, to.block.extent}, map.get(), to.block);
}

} // namespace

ShadowedBlock::ShadowedBlock(const ShadowedBuffer &buffer, const Block &in_buffer)
    : block(in_buffer) {
  // In this type nothing wraps round.
  const auto wide = [](std::size_t number) { return static_cast<long double>(number); };
  if (std::ranges::count(block.extent, 0) == 0 && block.row_pitch >= block.extent[0] &&
      wide(block.slice_pitch) >= wide(block.row_pitch) * wide(block.extent[1]) &&
      wide(block.start) + wide(block.extent[2] - 1) * wide(block.slice_pitch) +
              wide(block.extent[1] - 1) * wide(block.row_pitch) + wide(block.extent[0]) <=
          wide(buffer.size))
    shadow = buffer.shadow;
  block.start += buffer.start;
}

Owned<api::Event> note_host_write(const QueueInfo &queue, Waits waits, const ShadowedBlock &to,
                                  const ShadowedBlock &from) try {
  if (!to.shadow)
    return nullptr;
  // Behind a user event, a copy may run after writes that have not been enqueued yet.
  const InitMap source = from.shadow && !from.shadow->is_known_written(from.block) &&
                                 !to.shadow->host.any_open_user_event()
                             ? from.shadow->map()
                             : nullptr;
  if (!source)
    return set_written(queue, waits, to);
  const InitMap map = to.shadow->note_copy(to.block);
  return map ? to.shadow->backend.copy(queue, waits, source.get(), from.block, map.get(), to.block)
             : nullptr;
} catch (const std::exception &) {
  to.shadow->set_all_written();
  return nullptr;
}

} // namespace kcheck

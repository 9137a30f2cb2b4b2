#include "runtime/decode/trace.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>

namespace kcheck {
namespace {

// No device has larger groups, so a state that claims one was overwritten.
constexpr std::uint64_t largest_group = 1 << 16;

template <typename Value>
Value value_at(std::span<const std::byte> state, std::uint64_t offset) {
  Value value{};
  if (offset + sizeof value <= state.size())
    std::memcpy(&value, state.data() + offset, sizeof value);
  return value;
}

class TraceReader {
public:
  TraceReader(const LaunchRange &range, const kc_trace_plan &plan, std::span<const std::byte> state)
      : range_(range), plan_(plan), state_(state) {
    const auto status = value_at<kc_status>(state, 0);
    for (std::size_t d = 0; d < local_.size(); ++d)
      local_[d] = range.local ? (*range.local)[d]
                              : std::clamp<std::uint64_t>(status.local_size[d], 1, largest_group);
    group_counts_ = group_counts(range.global, local_);
  }

  Trace read() {
    Trace trace{.local_size = local_, .counts = counts()};
    const auto status = value_at<kc_trace_status>(state_, plan_.status_at);
    if (status.chosen_group != 0)
      trace.chosen = first_item_of(unravel(~status.chosen_group, group_counts_));
    if (local_[0] * local_[1] * local_[2] <= largest_group)
      for (std::uint64_t chunk = 0, end = std::min(status.chunks, plan_.chunks); chunk < end;)
        chunk = read_chunks(chunk, end);
    for (auto &[linear, group] : groups_)
      trace.groups.push_back(std::move(group));
    return trace;
  }

private:
  [[nodiscard]] std::uint64_t counter_at(std::uint64_t stripe, std::uint64_t word) const {
    return plan_.status_at + sizeof(kc_trace_status) +
           (stripe * plan_.counter_words + word) * sizeof(kc_u32);
  }

  [[nodiscard]] std::vector<PointCount> counts() const {
    std::vector<PointCount> counts(plan_.counter_words / KC_WORDS_PER_POINT);
    for (std::uint64_t stripe = 0; stripe < KC_COUNTER_STRIPES; ++stripe)
      for (std::size_t point = 0; point < counts.size(); ++point) {
        const auto part =
            value_at<PointCount>(state_, counter_at(stripe, point * KC_WORDS_PER_POINT));
        counts[point].reached += part.reached + part.held;
        counts[point].held += part.held;
      }
    return counts;
  }

  [[nodiscard]] Triple first_item_of(Triple group) const {
    for (std::size_t d = 0; d < group.size(); ++d)
      group[d] = range_.offset[d] + group[d] * local_[d];
    return group;
  }

  // Null for a work-item that cannot have been traced.
  ItemTrace *trace_of(std::uint64_t linear) {
    const Triple item = unravel(linear, range_.global);
    if (ravel(item, range_.global) != linear)
      return nullptr;
    GroupTrace group;
    Triple local{};
    for (std::size_t d = 0; d < item.size(); ++d) {
      group.id[d] = item[d] / local_[d];
      group.size[d] = std::min(local_[d], range_.global[d] - group.id[d] * local_[d]);
      local[d] = item[d] % local_[d];
    }
    const std::uint64_t key = ravel(group.id, group_counts_);
    if (!groups_.contains(key) && groups_.size() >= plan_.groups)
      return nullptr;
    std::vector<ItemTrace> &items = groups_.try_emplace(key, group).first->second.items;
    items.resize(group.size[0] * group.size[1] * group.size[2]);
    return &items[ravel(local, group.size)];
  }

  [[nodiscard]] kc_event event_at(std::uint64_t index) const {
    return value_at<kc_event>(state_, counter_at(KC_COUNTER_STRIPES, 0) + index * sizeof(kc_event));
  }

  // The first event's `bits` say how many more chunks go on from this one. Returns the next.
  std::uint64_t read_chunks(std::uint64_t chunk, std::uint64_t end) {
    const kc_event first = event_at(chunk * KC_CHUNK_EVENTS);
    const std::uint64_t next = chunk + 1 + std::min<std::uint64_t>(first.bits, end - chunk - 1);
    ItemTrace *item = first.head == KC_EVENT_CHUNK ? trace_of(first.offset) : nullptr;
    for (auto index = chunk * KC_CHUNK_EVENTS + 1; index < next * KC_CHUNK_EVENTS; ++index) {
      const kc_event event = event_at(index);
      const unsigned kind = event.head & 15;
      if (item == nullptr || kind < KC_EVENT_STEP || kind > KC_EVENT_END)
        break;
      if (kind == KC_EVENT_END)
        item->is_cut = false;
      else
        item->events.push_back({static_cast<TraceEvent::Kind>(kind),
                                static_cast<std::uint8_t>(std::min(event.head >> 4 & 15, 8U)),
                                event.head >> 8, event.object,
                                static_cast<std::int64_t>(event.offset), event.bits});
    }
    return next;
  }

  const LaunchRange &range_;
  const kc_trace_plan &plan_;
  std::span<const std::byte> state_;
  Triple local_{};
  Triple group_counts_{};
  std::map<std::uint64_t, GroupTrace> groups_;
};

} // namespace

void drop_unknown_events(GroupTrace &group, const Manifest &manifest, const Kernel &kernel) {
  const std::size_t sites = manifest.functions.at(kernel.function).span;
  const auto is_known = [&](const TraceEvent &event) {
    using enum TraceEvent::Kind;
    if (event.kind == Step || event.kind == Branch)
      return event.number < manifest.outline.points.size() && event.object <= sites + 1;
    const bool names_object = event.kind >= Birth && event.kind <= Access;
    return event.kind >= Step && event.kind <= Chosen && event.size <= 8 && event.number <= sites &&
           (!names_object || event.object < manifest.objects.size()) &&
           (event.kind != Pointer || event.bits < manifest.objects.size() ||
            (event.bits >= KC_OBJECT_UNKNOWN && event.bits <= KC_OBJECT_NULL));
  };
  for (ItemTrace &item : group.items)
    std::erase_if(item.events, std::not_fn(is_known));
}

Trace read_trace(const Manifest &manifest, const Kernel &kernel, const LaunchRange &range,
                 const LaunchPlan &plan, std::span<const std::byte> state) {
  if (!plan.trace)
    return {};
  Trace trace = TraceReader(range, *plan.trace, state).read();
  trace.counts.resize(std::min(trace.counts.size(), manifest.outline.points.size()));
  for (GroupTrace &group : trace.groups)
    drop_unknown_events(group, manifest, kernel);
  return trace;
}

} // namespace kcheck

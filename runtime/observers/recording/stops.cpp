#include "runtime/observers/recording/stops.h"

#include <algorithm>

namespace kcheck {
namespace {

using Kind = TraceEvent::Kind;

bool can_cause(std::uint64_t record, std::string_view finding) {
  return std::ranges::count(kinds_of_record(record), finding, &FindingKind::name) > 0;
}

bool is_on_line(const Position &at, const Location &location) {
  return at.line == location.line && at.file == location.file;
}

class FindingPlacer {
public:
  explicit FindingPlacer(Recording &recording)
      : recording_(recording), kernel_(*recording.manifest.find_kernel(recording.kernel)) {}

  void place() {
    for (ItemTrace &item : recording_.group.items) {
      for (TraceEvent &event : item.events)
        if (event.kind == Kind::Finding)
          event.object = finding_for(event);
      std::erase_if(item.events, [&](const TraceEvent &event) {
        return event.kind == Kind::Finding && event.object >= recording_.findings.size();
      });
    }
    for (std::uint32_t index = 0; index < recording_.findings.size(); ++index) {
      add_missing(index, "work_item", 0);
      if (recording_.findings[index].locations.size() > 1)
        add_missing(index, "other_work_item", 1);
    }
  }

private:
  const Position *position_of(unsigned site) {
    const auto [entry, is_new] = positions_.try_emplace(site);
    if (is_new)
      if (const auto chain = recording_.manifest.resolve(kernel_, site); !chain.empty())
        entry->second = &chain.back()->place.at;
    return entry->second;
  }

  std::uint32_t finding_for(const TraceEvent &event) {
    const Position *at = position_of(event.number);
    std::uint32_t best = recording_.findings.size();
    for (std::uint32_t index = best; at != nullptr && index-- > 0;)
      for (const Finding &finding = recording_.findings[index];
           const Location &location : finding.locations)
        if (can_cause(event.bits, finding.kind) && is_on_line(*at, location) &&
            (at->column == location.column || best == recording_.findings.size()))
          best = index;
    return best;
  }

  void add_missing(std::uint32_t index, const char *fact, std::size_t side) {
    const Finding &finding = recording_.findings[index];
    const auto named = finding.facts.find(fact);
    const auto *item =
        named != finding.facts.end() ? std::get_if<WorkItem>(&named->second) : nullptr;
    const auto local = item != nullptr ? local_id_of(recording_, *item) : std::nullopt;
    if (!local || finding.locations.empty())
      return;
    std::vector<TraceEvent> &events = recording_.group.items[*local].events;
    if (std::ranges::any_of(events, [&](const TraceEvent &event) {
          return event.kind == Kind::Finding && event.object == index;
        }))
      return;
    const Location &location = finding.locations[side];
    const auto is_step_there = [&](const TraceEvent &event) {
      return event.kind == Kind::Step &&
             is_on_line(recording_.manifest.outline.points[event.number].place.at, location);
    };
    const TraceEvent added{.kind = Kind::Finding, .object = index};
    if (const auto access = access_to(events, finding, location); access != events.end()) {
      const std::uint32_t site = access->number;
      events.insert(access + 1, added)->number = site;
    } else if (recording_.group.items[*local].is_cut) {
      events.push_back(added);
    } else if (const auto step = std::ranges::find_if(events, is_step_there);
               step != events.end()) {
      events.insert(step + 1, added);
    }
  }

  // The first access at `location` to the memory that the finding names.
  std::vector<TraceEvent>::iterator access_to(std::vector<TraceEvent> &events,
                                              const Finding &finding, const Location &location) {
    const auto fact = finding.facts.find("offset");
    const auto *offset =
        fact != finding.facts.end() ? std::get_if<std::int64_t>(&fact->second) : nullptr;
    return std::ranges::find_if(events, [&](const TraceEvent &event) {
      if (offset == nullptr || (event.kind != Kind::Read && event.kind != Kind::Write) ||
          *offset < event.offset || *offset - event.offset >= event.size)
        return false;
      const Position *at = position_of(event.number);
      return at != nullptr && is_on_line(*at, location) && at->column == location.column;
    });
  }

  Recording &recording_;
  const Kernel &kernel_;
  std::map<unsigned, const Position *> positions_;
};

} // namespace

std::optional<std::uint32_t> local_id_of(const Recording &recording, const WorkItem &item) {
  const GroupTrace &group = recording.group;
  std::uint64_t linear = 0;
  for (std::size_t d = item.size(); d-- > 0;) {
    const std::uint64_t local = item[d] - recording.range.offset[d] -
                                group.id[d] * recording.range.local.value_or(group.size)[d];
    if (local >= group.size[d])
      return std::nullopt;
    linear = linear * group.size[d] + local;
  }
  return linear;
}

void place_findings(Recording &recording) { FindingPlacer(recording).place(); }

} // namespace kcheck

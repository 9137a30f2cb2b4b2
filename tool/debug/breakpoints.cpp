#include "tool/debug/breakpoints.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace kcheck::debug {

Breakpoints::Entry Breakpoints::compiled(Breakpoint breakpoint) {
  const bool watches = !breakpoint.watched.empty();
  const auto parsed = [&](const std::string &text, std::uint32_t point) {
    Evaluator evaluator(debuggee_, {{}, point, watches});
    Expression expression = evaluator.parse(text);
    evaluator.check(expression);
    return expression;
  };
  Entry entry;
  std::string problem;
  for (const std::uint32_t point : breakpoint.spot.points) {
    try {
      entry.conditions[point] = breakpoint.condition.empty()
                                    ? std::nullopt
                                    : std::optional(parsed(breakpoint.condition, point));
    } catch (const CommandError &error) { // A `for` declares names in the middle of its line.
      problem = error.what();
    }
  }
  if (entry.conditions.empty())
    throw CommandError(problem);
  if (watches)
    entry.watched = parsed(breakpoint.watched, breakpoint.spot.points.at(0));
  entry.breakpoint = std::move(breakpoint);
  return entry;
}

unsigned Breakpoints::add(Breakpoint breakpoint) {
  Entry entry = compiled(std::move(breakpoint));
  entries_.emplace(++last_number_, std::move(entry));
  return last_number_;
}

Breakpoint &Breakpoints::at(unsigned number) {
  const auto found = entries_.find(number);
  if (found == entries_.end())
    throw CommandError(fmt::format("there is no breakpoint {}", number));
  return found->second.breakpoint;
}

void Breakpoints::set_condition(unsigned number, const std::string &condition) {
  Breakpoint changed = at(number);
  changed.condition = condition;
  entries_[number] = compiled(std::move(changed));
}

std::vector<unsigned> Breakpoints::numbers() const {
  const auto keys = std::views::keys(entries_);
  return {keys.begin(), keys.end()};
}

std::optional<Hit> Breakpoints::test(const Entry &entry, const Scope &scope) {
  const auto condition = entry.conditions.find(scope.point);
  if (condition == entry.conditions.end())
    return std::nullopt;
  try {
    if (condition->second && !Evaluator(debuggee_, scope).holds(*condition->second))
      return std::nullopt;
  } catch (const CommandError &error) {
    return Hit{.problem = error.what()};
  }
  return Hit{};
}

std::optional<Hit> Breakpoints::reached(Cursor at) {
  const Replay &replay = debuggee_.replay;
  for (const auto &[number, entry] : entries_) {
    const auto hit_at = [&, &entry = entry](Cursor cursor) {
      const Step &step = replay.step(cursor);
      return step.kind == Step::Kind::Point ? test(entry, {replay.moment(cursor), step.point})
                                            : std::nullopt;
    };
    std::optional<Hit> hit =
        entry.breakpoint.is_enabled && !entry.watched ? hit_at(at) : std::nullopt;
    for (Cursor earlier = at; hit && !replay.step(earlier).begins_line;) {
      earlier.step = replay.step(earlier).previous;
      if (earlier.step == none)
        break;
      if (hit_at(earlier))
        hit.reset();
    }
    if (hit) {
      hit->number = number;
      return hit;
    }
  }
  return std::nullopt;
}

Breakpoints::Sample Breakpoints::sample(const Entry &entry, Cursor at) {
  Evaluator evaluator(debuggee_,
                      {debuggee_.replay.moment(at), entry.breakpoint.spot.points[0], true});
  Sample sample{at};
  try {
    sample.value = evaluator.load(evaluator.evaluate(*entry.watched));
  } catch (const CommandError &error) {
    sample.problem = error.what();
  }
  sample.loads = std::move(evaluator.loads);
  return sample;
}

// Spares most steps the reading of a whole array.
bool Breakpoints::may_differ(const Sample &known, Cursor to) const {
  const Replay &replay = debuggee_.replay;
  const Step &one = replay.step({to.item, std::min(known.at.step, to.step)});
  const Step &other = replay.step({to.item, std::max(known.at.step, to.step)});
  if (one.epoch != other.epoch)
    return true;
  for (std::uint32_t index = one.event; index < other.event; ++index) {
    const TraceEvent &event = replay.event(to.item, index);
    if (event.kind >= TraceEvent::Kind::Birth && event.kind <= TraceEvent::Kind::Pointer &&
        std::ranges::any_of(known.loads, [&](const Value &load) {
          return debuggee_.memory.share_memory(load.place->object, event.object);
        }))
      return true;
  }
  return false;
}

std::optional<Hit> Breakpoints::changed(Cursor from, Cursor to) {
  for (auto &[number, entry] : entries_) {
    if (!entry.breakpoint.is_enabled || !entry.watched)
      continue;
    if (entry.last.at != from)
      entry.last = sample(entry, from);
    if (!may_differ(entry.last, to)) {
      entry.last.at = to;
      continue;
    }
    const Sample before = std::exchange(entry.last, sample(entry, to));
    const auto contents = [](const Sample &sample) {
      const bool is_known = sample.value && (sample.value->target ||
                                             std::ranges::any_of(sample.value->bytes,
                                                                 [](auto byte) { return !!byte; }));
      return is_known ? std::pair(sample.value->bytes, sample.value->target)
                      : std::pair(Bytes(), std::optional<Address>());
    };
    if (contents(before) == contents(entry.last))
      continue;
    const Sample &later = from.step < to.step ? entry.last : before;
    const Moment after = debuggee_.replay.moment(later.at);
    std::optional<Hit> hit = test(entry, {after, entry.breakpoint.spot.points[0], true});
    if (!hit)
      continue;
    const auto text = [&](const Sample &sample) {
      return sample.value ? View(debuggee_, debuggee_.replay.moment(sample.at)).text(*sample.value)
                          : '<' + sample.problem + '>';
    };
    Hit found{number, hit->problem, text(before), text(entry.last), later.value.value_or(Value())};
    if (const auto writes = debuggee_.last_writes(after, found.changed); writes.size() == 1)
      found.write = writes[0];
    return found;
  }
  return std::nullopt;
}

} // namespace kcheck::debug

#include "tool/debug/session.h"

#include <algorithm>

namespace kcheck::debug {

Session::Session(Recording recording)
    : debuggee(std::move(recording)), replay(debuggee.replay), listing(debuggee.recording.manifest),
      breakpoints(debuggee), cursor_(replay.start()) {}

void Session::jump_to(Cursor at) {
  cursor_ = at;
  frame = 0;
  items_passed_ = 0;
}

void Session::restart() {
  jump_to({cursor_.item, 0});
  has_moved_ = false;
}

unsigned Session::add(Breakpoint breakpoint) {
  items_passed_ = 0;
  return breakpoints.add(std::move(breakpoint));
}

bool Session::is_named_by(std::uint32_t finding, std::uint32_t item) const {
  const std::map<std::string, Fact> &facts = debuggee.recording.findings.at(finding).facts;
  return std::ranges::any_of(facts, [&](const auto &fact) {
    return fact.first.ends_with("work_item") && fact.second == Fact(replay.global_id(item));
  });
}

const std::vector<Cursor> &Session::primary_stops(std::uint32_t finding) {
  const auto [entry, is_new] = primary_stops_.try_emplace(finding);
  if (!is_new)
    return entry->second;
  const std::vector<Cursor> all = replay.stops_at_finding(finding);
  for (const Cursor stop : all)
    if (is_named_by(finding, stop.item))
      entry->second.push_back(stop);
  if (entry->second.empty() && !all.empty())
    entry->second.push_back(all[0]);
  return entry->second;
}

// `frames` are those that the motion must come back to.
bool Session::arrives(Motion motion, bool backwards, Cursor at,
                      const std::vector<Cursor> &frames) const {
  const Step &step = replay.step(at);
  if (step.kind != Step::Kind::Point || motion == Motion::Statement)
    return true;
  if (motion == Motion::Continue)
    return false;
  if (motion == Motion::Finish && backwards)
    return at == frames[0];
  return step.begins_line &&
         (motion == Motion::Step || std::ranges::any_of(frames, [&](Cursor open) {
            return replay.step(open).entry == step.entry;
          }));
}

Stop Session::stop_at(Cursor at, Stop stop) {
  cursor_ = at;
  frame = 0;
  if (stop.hit)
    ++breakpoints.at(stop.hit->number).hits;
  return stop;
}

// The last step before a write may lie in a function that its statement called.
Cursor Session::writing_statement(Cursor at, const Hit &hit) {
  if (!hit.write || hit.write->item != at.item || hit.write->event <= replay.step(at).event)
    return at;
  const Cursor statement = replay.step_of_write(*hit.write);
  for (Cursor passed = at; passed.step > statement.step; --passed.step)
    if (replay.step(passed).kind == Step::Kind::Finding || breakpoints.reached(passed) ||
        breakpoints.changed(passed, {at.item, passed.step - 1}))
      return at;
  return statement;
}

bool Session::search_other_items(bool backwards, Stop &stop) {
  const std::int64_t items = replay.items();
  const int way = backwards ? -1 : 1;
  for (std::int64_t distance = 1; distance < items && way * items_passed_ + distance < items;
       ++distance) {
    Cursor at{static_cast<std::uint32_t>((cursor_.item + items + way * distance) % items)};
    const std::uint32_t count = replay.steps(at.item).size();
    for (std::uint32_t passed = 0; passed < count; ++passed) {
      at.step = backwards ? count - 1 - passed : passed;
      stop.hit = breakpoints.reached(at);
      if (stop.hit || (replay.step(at).kind == Step::Kind::Finding &&
                       std::ranges::count(primary_stops(replay.finding(at)), at) != 0)) {
        items_passed_ += way * distance;
        stop_at(at, stop);
        return true;
      }
    }
  }
  return false;
}

Stop Session::move(Motion motion, bool backwards) {
  std::vector<Cursor> frames = replay.frames(cursor_);
  const std::size_t left = frame + (motion == Motion::Finish ? 1 : 0);
  if (left == frames.size())
    throw CommandError("the kernel is the outermost frame; `continue` runs to its end");
  frames.erase(frames.begin(), frames.begin() + static_cast<std::ptrdiff_t>(left));

  Stop stop{cursor_};
  Cursor at = cursor_;
  if (!std::exchange(has_moved_, true) && motion == Motion::Continue && !backwards && at.step == 0)
    stop.hit = breakpoints.reached(at);
  const std::uint32_t edge = backwards ? 0 : replay.steps(at.item).size() - 1;
  while (!stop.hit && at.step != edge) {
    const Cursor before = at;
    at.step += backwards ? -1 : 1;
    stop.hit = breakpoints.changed(before, at);
    if (stop.hit && backwards)
      at = writing_statement(at, *stop.hit);
    if (!stop.hit)
      stop.hit = breakpoints.reached(at);
    if (replay.step(at).kind != Step::Kind::End && arrives(motion, backwards, at, frames))
      return stop_at(at, stop);
  }
  if (!stop.hit && motion == Motion::Continue && search_other_items(backwards, stop))
    return stop;
  stop.is_at_edge = !stop.hit;
  return stop_at(at, stop);
}

} // namespace kcheck::debug

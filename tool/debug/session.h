// Where the user stands in a recording, and the ways to move.
#pragma once

#include "tool/debug/breakpoints.h"

namespace kcheck::debug {

enum class Motion : std::uint8_t { Statement, Step, Next, Finish, Continue };

struct Stop {
  Cursor from;
  std::optional<Hit> hit;
  bool is_at_edge = false; // The recording goes no further that way.
};

class Session {
public:
  explicit Session(Recording recording);

  Debuggee debuggee;
  const Replay &replay;
  const Listing listing;
  Breakpoints breakpoints;
  unsigned frame = 0; // The selected one, counted from the innermost.

  [[nodiscard]] Cursor cursor() const { return cursor_; }
  // Where the selected frame stands.
  [[nodiscard]] Cursor selected() const { return replay.frames(cursor_).at(frame); }
  [[nodiscard]] Scope scope() const { return scope_at(cursor_, frame); }
  [[nodiscard]] Scope scope_at(Cursor at, std::size_t depth) const {
    return {replay.moment(at), replay.step(replay.frames(at).at(depth)).point};
  }

  void jump_to(Cursor at);
  // To the start of the work-item, ahead of any breakpoint there.
  void restart();
  // Only Continue leaves the work-item: it goes on through the others, each from its start, until
  // it has been round the group. Throws CommandError.
  Stop move(Motion motion, bool backwards);
  unsigned add(Breakpoint breakpoint);

  // Whether the finding's report is about this work-item.
  [[nodiscard]] bool is_named_by(std::uint32_t finding, std::uint32_t item) const;
  // The named work-items' stops at a finding, or else the first that the group has.
  const std::vector<Cursor> &primary_stops(std::uint32_t finding);

private:
  [[nodiscard]] bool arrives(Motion motion, bool backwards, Cursor at,
                             const std::vector<Cursor> &frames) const;
  Cursor writing_statement(Cursor at, const Hit &hit);
  bool search_other_items(bool backwards, Stop &stop);
  Stop stop_at(Cursor at, Stop stop);

  Cursor cursor_;
  bool has_moved_ = false;
  std::int64_t items_passed_ = 0; // By Continue. Those passed backwards count as negative.
  std::map<std::uint32_t, std::vector<Cursor>> primary_stops_;
};

} // namespace kcheck::debug

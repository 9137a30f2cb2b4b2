#include "tool/debug/dap/workspace.h"

#include "runtime/common/support/files.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck::debug {

constexpr std::uintmax_t largest_source = 64 << 20;

Workspace::Workspace(Recording recording)
    : session(std::move(recording)), files_(session.listing.files()) {
  for (const std::string &file : files_)
    if (session.listing.matches(file, read_file_if_small(file, largest_source)))
      paths_[file] = std::filesystem::absolute(file).lexically_normal();
}

Json Workspace::source_of(const std::string &file) const {
  const std::string name = std::filesystem::path(file).filename().string();
  if (paths_.contains(file))
    return {{"name", name}, {"path", paths_.at(file)}};
  return {{"name", name},
          {"sourceReference", std::ranges::find(files_, file) - files_.begin() + 1}};
}

const std::string &Workspace::file_with(unsigned reference) const {
  if (reference == 0 || reference > files_.size())
    throw CommandError("the recording has no such source");
  return files_[reference - 1];
}

// An application passes its kernels as strings, so only their text ties them to a file.
const std::string &Workspace::file_at(const std::string &path) {
  std::error_code missing;
  for (const auto &[file, known] : paths_)
    if (std::filesystem::equivalent(known, path, missing))
      return file;
  const std::string text = read_file_if_small(path, largest_source);
  for (const std::string &file : files_)
    if (!paths_.contains(file) && session.listing.matches(file, text))
      return paths_.emplace(file, path).first->first;
  throw CommandError("the recorded program does not have this file's text");
}

void Workspace::insert(EditorBreakpoint &wanted) {
  try {
    Breakpoint breakpoint{.condition = wanted.condition};
    if (!wanted.data.empty()) {
      const std::size_t colon = wanted.data.find(':');
      const std::optional<unsigned> point = whole_number(wanted.data.substr(0, colon));
      if (!point || *point >= session.replay.manifest.outline.points.size())
        throw CommandError("that value belongs to another recording");
      breakpoint.spot.points = {*point};
      breakpoint.watched = wanted.data.substr(colon + 1);
    } else if (!wanted.function.empty()) {
      const std::string &here = session.replay.position(session.cursor()).file;
      breakpoint.spot = session.listing.find_code(session.listing.parse(wanted.function, here));
    } else {
      breakpoint.spot = session.listing.find_code(
          {wanted.source_reference != 0 ? file_with(wanted.source_reference) : file_at(wanted.path),
           wanted.line});
    }
    wanted.line = breakpoint.spot.line;
    wanted.number = session.add(std::move(breakpoint));
  } catch (const CommandError &error) {
    wanted.problem = error.what();
  }
}

Cursor Workspace::cursor_of(std::uint64_t thread) const {
  if (thread == 0 || thread > session.replay.items())
    throw CommandError(fmt::format("there is no thread {}", thread));
  if (thread - 1 == session.cursor().item)
    return session.cursor();
  return Matcher(session.replay, session.cursor()).in(thread - 1).at;
}

unsigned Workspace::add_frame(Cursor at, std::size_t depth) {
  frames_.emplace_back(at, depth);
  return frames_.size();
}

std::pair<Cursor, std::size_t> Workspace::frame(unsigned id) const {
  if (id == 0 || id > frames_.size())
    throw CommandError("that frame belongs to an earlier stop");
  return frames_[id - 1];
}

void Workspace::forget_stop() {
  frames_.clear();
  variables.clear();
}

} // namespace kcheck::debug

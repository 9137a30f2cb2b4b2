#include "tool/debug/dap/workspace.h"

#include "runtime/common/support/files.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck::debug {
namespace {

// A recording can name any path, such as a pipe's.
std::string text_at(const std::filesystem::path &path) {
  constexpr std::uintmax_t largest = 64 << 20;
  std::error_code no_regular_file;
  return std::filesystem::file_size(path, no_regular_file) <= largest
             ? try_read_file(path).value_or("")
             : "";
}

} // namespace

Workspace::Workspace(Recording recording)
    : session(std::move(recording)), files_(session.listing.files()) {
  for (const std::string &file : files_)
    if (session.listing.matches(file, text_at(file)))
      paths_[file] = std::filesystem::absolute(file).lexically_normal();
}

std::string Workspace::path_of(const std::string &file) const {
  const auto found = paths_.find(file);
  return found == paths_.end() ? "" : found->second;
}

unsigned Workspace::reference_of(const std::string &file) const {
  return std::ranges::find(files_, file) - files_.begin() + 1;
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
  const std::string text = text_at(path);
  for (const std::string &file : files_)
    if (!paths_.contains(file) && session.listing.matches(file, text))
      return paths_.emplace(file, path).first->first;
  throw CommandError("the recorded program does not have this file's text");
}

void Workspace::grant(Wish &wish) {
  try {
    Breakpoint breakpoint{.condition = wish.condition};
    if (!wish.data.empty()) {
      const std::size_t colon = wish.data.find(':');
      const std::optional<unsigned> point = whole_number(wish.data.substr(0, colon));
      if (!point || *point >= session.replay.manifest.outline.points.size())
        throw CommandError("that value belongs to another recording");
      breakpoint.spot.points = {*point};
      breakpoint.watched = wish.data.substr(colon + 1);
    } else if (!wish.function.empty()) {
      const std::string &here = session.replay.position(session.cursor()).file;
      breakpoint.spot = session.listing.find_code(session.listing.parse(wish.function, here));
    } else {
      breakpoint.spot = session.listing.find_code(
          {wish.source_reference != 0 ? file_with(wish.source_reference) : file_at(wish.path),
           wish.line});
    }
    wish.line = breakpoint.spot.line;
    wish.number = session.add(std::move(breakpoint));
  } catch (const CommandError &error) {
    wish.problem = error.what();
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

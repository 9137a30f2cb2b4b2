// A session as an editor sees it: its files, and the breakpoints that the editor keeps.
#pragma once

#include "tool/debug/dap/variable_tree.h"
#include "tool/debug/interpreter.h"

namespace kcheck::debug {

// As an editor asks for a breakpoint. It may do so before there is a recording.
struct EditorBreakpoint {
  unsigned id = 0;
  std::string condition;
  std::string function; // One of these three.
  std::string data;     // `POINT:EXPRESSION`
  unsigned line = 0;
  std::string path; // For a line: one of these two.
  unsigned source_reference = 0;

  std::optional<unsigned> number; // Once the session has it.
  std::string problem = "the kernel has not been recorded yet";
};

class Workspace {
public:
  explicit Workspace(Recording recording);

  Session session;
  Interpreter interpreter{session};
  VariableTree variables{session.debuggee};

  // With a path if the recorded text of the file is on disk, and otherwise with a reference.
  [[nodiscard]] Json source_of(const std::string &file) const;
  // Throws CommandError.
  [[nodiscard]] const std::string &file_with(unsigned reference) const;

  void insert(EditorBreakpoint &wanted);

  // Where a thread is at the current stop. Throws CommandError.
  [[nodiscard]] Cursor cursor_of(std::uint64_t thread) const;
  unsigned add_frame(Cursor at, std::size_t depth);
  // Throws CommandError.
  [[nodiscard]] std::pair<Cursor, std::size_t> frame(unsigned id) const;
  // Frames and variables belong to one stop.
  void forget_stop();

private:
  const std::string &file_at(const std::string &path);

  std::vector<std::string> files_;
  std::map<std::string, std::string> paths_; // By file.
  std::vector<std::pair<Cursor, std::size_t>> frames_;
};

} // namespace kcheck::debug

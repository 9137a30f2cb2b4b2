// Carries events from checked processes to the command, and loses none when a process is killed.
//
// Each process has a file. The first event of each identity is appended to it by one write, and
// repeats are counted in a mapped array at its start, which costs no system call.
#pragma once

#include "runtime/common/report/event.h"

#include <filesystem>
#include <memory>

namespace kcheck {

std::string journal_failure(std::string_view cause);

class JournalWriter {
public:
  // Creates this process's file in `folder`. Throws std::system_error where it cannot.
  explicit JournalWriter(const std::filesystem::path &folder);
  ~JournalWriter();

  // Thread-safe, and still right in a forked child. Throws std::system_error on a failed write,
  // which the reader then gets as a failure.
  void record(const Event &event);

private:
  struct State;
  std::unique_ptr<State> state_;
};

class JournalReader {
public:
  explicit JournalReader(std::filesystem::path folder);
  ~JournalReader();

  // What all processes have recorded since the last call, each one's first events in order.
  // Repeats come as a copy of the first event with their own count: pass all to Report::add.
  std::vector<Event> poll();

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace kcheck

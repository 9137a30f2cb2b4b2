// Carries events from checked processes to the command, and loses none when a process is killed.
//
// Each process has a file. The first event of each identity is appended to it by one write, and
// repeats are counted in a mapped array at its start, which costs no system call.
#pragma once

#include "runtime/common/os/file.h"
#include "runtime/common/report/event.h"

#include <filesystem>
#include <map>
#include <mutex>
#include <unordered_map>

namespace kcheck {

std::string journal_failure(std::string_view cause);

class JournalWriter {
public:
  // Creates this process's file in `folder`. Throws std::system_error where it cannot.
  explicit JournalWriter(const std::filesystem::path &folder);

  // Thread-safe, and still right in a forked child. Throws std::system_error on a failed write,
  // which the reader then gets as a failure.
  void record(const Event &event);

private:
  std::filesystem::path path_;
  os::MappedFile counters_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::uint32_t> counter_by_identity_;
};

class JournalReader {
public:
  explicit JournalReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // What all processes have recorded since the last call, each one's first events in order.
  // Repeats come as a copy of the first event with their own count: pass all to Report::add.
  std::vector<Event> poll();

private:
  struct Counted {
    Event first;
    std::uint32_t counter = 0;
    std::uint64_t repeats_read = 0;
  };

  // How far one process's file has been read.
  struct Tail {
    explicit Tail(const std::filesystem::path &path);
    void read_entries(const std::filesystem::path &path, std::uint64_t size,
                      std::vector<Event> &events);
    void read_counters(std::vector<Event> &events);

    os::MappedFile counters;
    std::uint64_t position;
    std::vector<Counted> counted;
    bool has_failed = false;
  };

  std::filesystem::path folder_;
  std::map<std::filesystem::path, Tail> tails_;
};

} // namespace kcheck

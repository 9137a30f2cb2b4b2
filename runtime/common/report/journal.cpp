#include "runtime/common/report/journal.h"

#include "runtime/common/report/event_encoding.h"
#include "runtime/common/support/files.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <utility>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".journal";

// The start of a file. Forked children share it with their parent, so all access is atomic.
struct Counters {
  static constexpr std::uint32_t capacity = 4095;
  std::atomic<std::uint32_t> taken;
  std::atomic<int> write_error; // Set where an entry could not be appended, as on a full disk.
  std::array<std::atomic<std::uint64_t>, capacity> repeats;
};

// Precedes each encoded event.
struct EntryHeader {
  std::uint32_t size = 0;
  std::uint32_t counter = 0; // The capacity once they have run out: each repeat is then an entry.
};

Counters &counters_in(const os::MappedFile &file) {
  return *reinterpret_cast<Counters *>(file.bytes().data());
}

fs::path create_journal(const fs::path &folder) {
  fs::path path = fs::absolute(folder) / unique_file_name(extension);
  const os::File created(path, os::File::Mode::CreateNew);
  os::append_to_file(path, std::string(sizeof(Counters), '\0'));
  return path;
}

} // namespace

std::string journal_failure(std::string_view cause) {
  return std::string("a process could not write its journal, so its findings are missing: ")
      .append(cause);
}

JournalWriter::JournalWriter(const fs::path &folder)
    : path_(create_journal(folder)), counters_(path_, sizeof(Counters)) {}

void JournalWriter::record(const Event &event) {
  std::string key = identity(event);
  const std::lock_guard lock(mutex_);
  Counters &counters = counters_in(counters_);
  if (const auto found = counter_by_identity_.find(key); found != counter_by_identity_.end()) {
    counters.repeats[found->second] += count_of(event);
    return;
  }
  const std::string bytes = encode_event(event);
  const std::uint32_t counter = std::min(counters.taken++, Counters::capacity);
  const EntryHeader header{static_cast<std::uint32_t>(bytes.size()), counter};
  try {
    os::append_to_file(path_,
                       std::string(reinterpret_cast<const char *>(&header), sizeof header) + bytes);
  } catch (const std::system_error &error) {
    counters.write_error = error.code().value();
    throw;
  }
  if (counter < Counters::capacity)
    counter_by_identity_.emplace(std::move(key), header.counter);
}

JournalReader::Tail::Tail(const fs::path &path)
    : counters(path, sizeof(Counters)), position(sizeof(Counters)) {}

// An entry that is cut short waits for the next call.
void JournalReader::Tail::read_entries(const fs::path &path, std::uint64_t size,
                                       std::vector<Event> &events) {
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(position));
  EntryHeader header;
  while (file.read(reinterpret_cast<char *>(&header), sizeof header) &&
         position + sizeof header + header.size <= size) {
    std::string bytes(header.size, '\0');
    if (!file.read(bytes.data(), header.size))
      return;
    position += sizeof header + header.size;
    const std::optional<Event> event = decode_event(bytes);
    if (!event)
      continue;
    events.push_back(*event);
    if (header.counter < Counters::capacity)
      counted.push_back({*event, header.counter});
  }
}

void JournalReader::Tail::read_counters(std::vector<Event> &events) {
  const Counters &now = counters_in(counters);
  for (auto &[first, counter, repeats_read] : counted)
    if (const std::uint64_t repeats = now.repeats[counter]; repeats != repeats_read)
      set_count(events.emplace_back(first), repeats - std::exchange(repeats_read, repeats));
  if (const int error = now.write_error; error != 0 && !std::exchange(has_failed, true))
    events.emplace_back(Failed{{journal_failure(std::generic_category().message(error))}});
}

std::vector<Event> JournalReader::poll() {
  std::vector<Event> events;
  for (const fs::path &path : files_in(folder_, extension)) {
    const std::uint64_t size = fs::file_size(path);
    if (size < sizeof(Counters))
      continue;
    Tail &tail = tails_.try_emplace(path, path).first->second;
    if (size > tail.position)
      tail.read_entries(path, size, events);
    tail.read_counters(events);
  }
  return events;
}

} // namespace kcheck

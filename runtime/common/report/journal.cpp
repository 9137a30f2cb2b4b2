#include "runtime/common/report/journal.h"

#include "runtime/common/os/file.h"
#include "runtime/common/report/event_encoding.h"
#include "runtime/common/support/files.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <map>
#include <mutex>
#include <unordered_map>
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

struct MappedCounters {
  explicit MappedCounters(const fs::path &path) : file(path, sizeof(Counters)) {}
  Counters *operator->() const { return reinterpret_cast<Counters *>(file.bytes().data()); }

  os::MappedFile file;
};

fs::path create_journal(const fs::path &folder) {
  fs::path path = fs::absolute(folder) / unique_file_name(extension);
  const os::File created(path, os::File::Mode::CreateNew);
  os::append_to_file(path, std::string(sizeof(Counters), '\0'));
  return path;
}

// Follows one process's file.
class Tail {
public:
  explicit Tail(const fs::path &path) : counters_(path) {}

  void read(const fs::path &path, std::uint64_t size, std::vector<Event> &events) {
    if (size > position_)
      read_entries(path, size, events);
    read_repeats(events);
    if (const int error = counters_->write_error; error != 0 && !std::exchange(has_failed_, true))
      events.emplace_back(Failed{{journal_failure(std::generic_category().message(error))}});
  }

private:
  struct Counted {
    Event first;
    std::uint32_t counter = 0;
    std::uint64_t repeats_read = 0;
  };

  // An entry that is cut short waits for the next call.
  void read_entries(const fs::path &path, std::uint64_t size, std::vector<Event> &events) {
    std::ifstream file(path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(position_));
    EntryHeader header;
    while (file.read(reinterpret_cast<char *>(&header), sizeof header) &&
           position_ + sizeof header + header.size <= size) {
      std::string bytes(header.size, '\0');
      if (!file.read(bytes.data(), header.size))
        return;
      position_ += sizeof header + header.size;
      const std::optional<Event> event = decode_event(bytes);
      if (!event)
        continue;
      events.push_back(*event);
      if (header.counter < Counters::capacity)
        counted_.push_back({*event, header.counter});
    }
  }

  void read_repeats(std::vector<Event> &events) {
    for (Counted &counted : counted_) {
      const std::uint64_t repeats = counters_->repeats[counted.counter];
      if (repeats == counted.repeats_read)
        continue;
      set_count(events.emplace_back(counted.first), repeats - counted.repeats_read);
      counted.repeats_read = repeats;
    }
  }

  MappedCounters counters_;
  std::uint64_t position_ = sizeof(Counters);
  std::vector<Counted> counted_;
  bool has_failed_ = false;
};

} // namespace

std::string journal_failure(std::string_view cause) {
  return std::string("a process could not write its journal, so its findings are missing: ")
      .append(cause);
}

struct JournalWriter::State {
  explicit State(const fs::path &folder) : path(create_journal(folder)), counters(path) {}

  fs::path path;
  MappedCounters counters;
  std::mutex mutex;
  std::unordered_map<std::string, std::uint32_t> counter_by_identity;
};

JournalWriter::JournalWriter(const fs::path &folder) : state_(std::make_unique<State>(folder)) {}

JournalWriter::~JournalWriter() = default;

void JournalWriter::record(const Event &event) {
  std::string key = identity(event);
  const std::lock_guard lock(state_->mutex);
  auto &known = state_->counter_by_identity;
  if (const auto found = known.find(key); found != known.end()) {
    state_->counters->repeats[found->second] += count_of(event);
    return;
  }
  const std::string bytes = encode_event(event);
  const std::uint32_t counter = std::min(state_->counters->taken++, Counters::capacity);
  const EntryHeader header{static_cast<std::uint32_t>(bytes.size()), counter};
  try {
    os::append_to_file(state_->path,
                       std::string(reinterpret_cast<const char *>(&header), sizeof header) + bytes);
  } catch (const std::system_error &error) {
    state_->counters->write_error = error.code().value();
    throw;
  }
  if (counter < Counters::capacity)
    known.emplace(std::move(key), header.counter);
}

struct JournalReader::State {
  fs::path folder;
  std::map<fs::path, Tail> tails;
};

JournalReader::JournalReader(fs::path folder) : state_(std::make_unique<State>()) {
  state_->folder = std::move(folder);
}

JournalReader::~JournalReader() = default;

std::vector<Event> JournalReader::poll() {
  std::vector<Event> events;
  for (const fs::path &path : files_in(state_->folder, extension))
    if (const std::uint64_t size = fs::file_size(path); size >= sizeof(Counters))
      state_->tails.try_emplace(path, path).first->second.read(path, size, events);
  return events;
}

} // namespace kcheck

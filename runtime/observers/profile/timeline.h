// The timed launches of all processes, in a file that the command makes if it wants them.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace kcheck {

// The limit for each process. Later launches are left out.
inline constexpr std::uint64_t most_timeline_launches = 100'000;

struct TimedLaunch {
  struct Numbers {
    std::uint64_t process = 0;
    std::uint64_t queue = 0; // Counted from 1 in its process, as is the next.
    std::uint64_t launch = 0;
    std::uint64_t start = 0; // Nanoseconds on the host's steady clock.
    std::uint64_t duration = 0;
    std::array<std::uint64_t, 3> global{};
    std::array<std::uint64_t, 3> local{}; // 0 where the driver chose.
  };

  std::string kernel;
  std::string command; // Of the process.
  std::string device;
  Numbers numbers;
};

// These two throw a std::exception.
void open_timeline(const std::filesystem::path &folder);
std::vector<TimedLaunch> read_timeline(const std::filesystem::path &folder);

// Does nothing unless the timeline has been opened and can be written.
void add_to_timeline(const std::filesystem::path &folder, const TimedLaunch &launch);

} // namespace kcheck

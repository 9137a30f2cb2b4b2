#include "runtime/observers/profile/timeline.h"

#include "runtime/common/os/file.h"
#include "runtime/common/support/fields.h"
#include "runtime/common/support/files.h"

#include <atomic>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t fields_per_launch = 4;

fs::path path_in(const fs::path &folder) { return folder / "timeline"; }

} // namespace

void open_timeline(const fs::path &folder) { replace_file(path_in(folder), ""); }

std::vector<TimedLaunch> read_timeline(const fs::path &folder) {
  const Fields fields = decode_fields(read_file(path_in(folder)));
  std::vector<TimedLaunch> launches;
  for (std::size_t at = 0; at + fields_per_launch <= fields.size(); at += fields_per_launch) {
    launches.push_back({fields[at].bytes, fields[at + 1].bytes, fields[at + 2].bytes});
    fields[at + 3].bytes.copy(reinterpret_cast<char *>(&launches.back().numbers),
                              sizeof(TimedLaunch::Numbers));
  }
  return launches;
}

void add_to_timeline(const fs::path &folder, const TimedLaunch &launch) {
  static std::atomic<std::uint64_t> added = 0;
  if (added++ >= most_timeline_launches)
    return;
  try {
    const std::string numbers(reinterpret_cast<const char *>(&launch.numbers),
                              sizeof launch.numbers);
    os::append_to_file(path_in(folder), encode_fields({{"kernel", launch.kernel},
                                                       {"command", launch.command},
                                                       {"device", launch.device},
                                                       {"numbers", numbers}}));
  } catch (const std::system_error &) {
    added = most_timeline_launches; // The command sees that launches are missing.
  }
}

} // namespace kcheck

#include "tool/profile/gather.h"

#include "runtime/common/report/words.h"
#include "runtime/observers/profile/tally_file.h"
#include "tool/files.h"
#include "tool/outputs.h"
#include "tool/profile/json.h"

#include <fmt/core.h>

namespace kcheck {
namespace {

void write_timeline(const std::string &path, const std::filesystem::path &folder,
                    const Profile &profile, const Console &console) {
  const std::vector<TimedLaunch> launches = read_timeline(folder);
  write_output(path, timeline_json(launches));
  LaunchTotals all;
  for (const auto &[id, kernel] : profile.kernels)
    all += kernel.totals;
  if (launches.size() < all.nanoseconds.count)
    console.say(Level::Note,
                fmt::format("the timeline is cut: it has {} of {}, and takes {} from each process",
                            grouped(launches.size()),
                            counted(all.nanoseconds.count, "timed launch", "timed launches"),
                            grouped(most_timeline_launches)));
}

} // namespace

void prepare_profile(const Invocation &invocation, const std::filesystem::path &folder) {
  if (!invocation.timeline.empty())
    open_timeline(folder);
}

void gather_profile(const Invocation &invocation, const std::filesystem::path &folder,
                    Collector &collector) {
  if (invocation.command != Command::Profile)
    return;
  const DeviceModel &model = invocation.settings.model;
  Profile profile{model};
  try {
    for (const std::filesystem::path &path : TallyFile::all_in(folder)) {
      Manifest manifest;
      const TallyFile file(manifest, path);
      profile.add(summarise(manifest, file.tallies(), model));
    }
    if (!invocation.timeline.empty()) {
      check_outputs(invocation); // The application may have made the file.
      write_timeline(invocation.timeline, folder, profile, collector.console());
    }
  } catch (const std::exception &error) {
    collector.fail(Failure(fmt::format("the profile is incomplete: {}", error.what())));
  }
  collector.add_profile(profile);
}

} // namespace kcheck

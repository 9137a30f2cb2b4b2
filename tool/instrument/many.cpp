// `kcheck instrument` with --output-dir or --hook.
#include "runtime/common/support/files.h"
#include "tool/batch/fragments.h"
#include "tool/batch/gather.h"
#include "tool/cli/configuration.h"
#include "tool/commands.h"
#include "tool/failure.h"
#include "tool/instrument/instrument.h"
#include "tool/outputs.h"
#include "tool/sim/simulation.h"
#include "tool/supervise/console.h"

#include <fmt/core.h>

namespace kcheck {
namespace {

int refresh_copy(const std::string &path, const Invocation &invocation, const Console &console) {
  const std::filesystem::path output = output_for(path, invocation);
  const std::optional<std::string> before = try_read_file(output);
  create_directories(absolute(output).parent_path());
  const int status = instrument_file(invocation, path);
  if (!invocation.hook || try_read_file(output) == before)
    return status;
  console.say(Level::Note, fmt::format("wrote '{}'; add it to the commit", output.native()));
  return std::max<int>(status, ErrorFound);
}

} // namespace

int instrument_files(const Invocation &invocation) {
  const Console console(invocation);
  FoundFiles gathered = gather_files(invocation);
  const std::set<std::string> fragments = fragments_among(gathered.kernel_files, invocation);
  std::erase_if(gathered.kernel_files, [&](const std::string &path) {
    return is_simulation(path) || fragments.contains(path);
  });
  check_outputs(invocation, gathered.kernel_files);
  for (const std::string &folder : gathered.unreadable)
    console.say(Level::Error, fmt::format("cannot read the folder '{}'", folder));
  int status = gathered.unreadable.empty() ? NothingFound : CouldNotCheck;
  for (const std::string &path : gathered.kernel_files) {
    try {
      status =
          std::max(status, refresh_copy(path, Configured(invocation, path).invocation(), console));
    } catch (const std::exception &error) {
      console.say(error);
      status = CouldNotCheck;
    }
    if (status > CouldNotCheck) // A signal.
      break;
  }
  return status;
}

} // namespace kcheck

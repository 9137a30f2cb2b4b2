#include "tool/cli/arguments.h"
#include "tool/commands.h"
#include "tool/failure.h"
#include "tool/files.h"
#include "tool/host/channel.h"
#include "tool/host/host.h"
#include "tool/supervise/console.h"

namespace kcheck {
namespace {

int perform(const Invocation &invocation) {
  if (invocation.wants_help || invocation.wants_version) {
    write_output("-", invocation.wants_help ? help_text(invocation.command)
                                            : "kcheck " KCHECK_VERSION "\n");
    return NothingFound;
  }
  switch (invocation.command) {
  case Command::Run:
    return run_application(invocation);
  case Command::Instrument:
    return instrument_file(invocation);
  case Command::Devices:
    return list_devices(invocation);
  case Command::Report:
  case Command::Check:
    break;
  }
  return check_files(invocation);
}

int command_main(const std::vector<std::string> &words) {
  Invocation invocation;
  try {
    if (!words.empty() && words.front() == host_command)
      host_main({words.begin() + 1, words.end()});
    invocation = parse_arguments(words);
    return perform(invocation);
  } catch (const std::exception &error) {
    invocation.settings.log_file.clear(); // It may be what failed.
    Console(invocation).say(error);
    return CouldNotCheck;
  }
}

} // namespace
} // namespace kcheck

int main(int argc, char **argv) { return kcheck::command_main({argv + 1, argv + argc}); }

#include "tool/batch/fingerprint.h"

#include "runtime/support/digest.h"
#include "runtime/support/files.h"
#include "runtime/support/installation.h"
#include "runtime/support/source_text.h"
#include "tool/cli/arguments.h"
#include "tool/host/schedule.h"
#include "tool/instrument/flatten.h"
#include "tool/sim/simulation.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

std::string identity_of_kcheck() {
  std::string identity;
  for (const fs::path &part : {fs::path("/proc/self/exe"), layer_path(), rewriter_path()})
    identity += fmt::format("{} {} ", fs::file_size(part),
                            fs::last_write_time(part).time_since_epoch().count());
  return identity;
}

// Of the layer's options, the variables hold what the command line gave too.
std::string options_of(const Invocation &invocation) {
  std::string text = fmt::format("{} {} {} {} {} {}\n", invocation.device, invocation.hook,
                                 invocation.html.empty(), invocation.strict,
                                 style_for(invocation, STDERR_FILENO).colour,
                                 fmt::join(invocation.launches, "\n"));
  for (const CommandOption &option : command_options())
    if (const char *value = std::getenv(option.variable);
        value != nullptr && option.setting != nullptr &&
        option.setting->scope != Option::Scope::Reporting)
      text += fmt::format("{}={}\n", option.variable, value);
  return text;
}

std::string digest_of_data(const Value &value, const fs::path &folder) {
  std::string all = value.contents ? digest_of_data(*value.contents, folder) : "";
  if (value.kind != Value::Kind::File)
    return all;
  if (!fs::is_regular_file(folder / value.text))
    throw std::runtime_error("the data cannot be read twice");
  return all + digest({read_file(folder / value.text)});
}

std::string digest_of_data(const KernelFile &file, const Invocation &invocation) {
  std::string all;
  for (const LaunchLine &line : read_launch_lines(file, invocation))
    for (const Assignment &assignment : line.assignments)
      for (const Value &value : assignment.values)
        all += digest_of_data(value, fs::path(file.unit.source.name).parent_path());
  return all;
}

} // namespace

Fingerprint fingerprint_of(const std::string &path, const Invocation &invocation) {
  try {
    if (!fs::is_regular_file(path))
      return {};
    const bool is_sim = is_simulation(path);
    const KernelFile file =
        read_kernel_file(is_sim ? Simulation(path).source_path() : path, invocation);
    const Flattened all = flatten(file.unit);
    const std::string options = fmt::to_string(fmt::join(file.unit.options, "\n"));
    if (all.undecided)
      return {};
    if (!is_sim && file.directives.launches.empty() && !mentions_a_kernel(all.text) &&
        options.find("kernel") == std::string::npos)
      return {.is_fragment = true};
    if (!invocation.dumps.empty())
      return {};
    return {digest({"check", path, all.text, options, options_of(invocation), identity_of_kcheck(),
                    is_sim ? read_file(path) : digest_of_data(file, invocation)})};
  } catch (const std::exception &) {
    return {};
  }
}

} // namespace kcheck

#include "tool/inputs.h"

#include "runtime/opencl/quirks/driver_environment.h"
#include "tool/batch/walk.h"
#include "tool/cli/configuration.h"
#include "tool/host/schedule.h"

#include <algorithm>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

void add_data(const Value &value, const fs::path &folder, std::vector<std::string> &files) {
  if (value.kind == Value::Kind::File)
    files.push_back(folder / value.text);
  if (value.contents)
    add_data(*value.contents, folder, files);
}

void add_configuration(const Configured &configured, Inputs &inputs) {
  inputs.files.push_back(configured.path());
  std::ranges::copy(configured.invocation().settings.suppression_files,
                    std::back_inserter(inputs.suppressions));
}

void add_kernel_file(const std::string &path, const Invocation &invocation, Inputs &inputs) try {
  inputs.files.push_back(path);
  std::ranges::copy(sources_used_by({path}, invocation), std::back_inserter(inputs.files));
  const Configured configured(invocation, path);
  add_configuration(configured, inputs);
  if (!fs::is_regular_file(path) || is_simulation(path))
    return;
  const KernelFile file = read_kernel_file(path, configured.invocation());
  std::ranges::move(data_files_of(file, configured.invocation()), std::back_inserter(inputs.files));
  // The file's own lines still need their data after a run with --launch.
  std::ranges::move(data_files_of(file, {}), std::back_inserter(inputs.files));
} catch (const std::exception &) {
  return; // The file's own check says what is wrong with it.
}

} // namespace

fs::path real_path(const std::string &path) {
  std::error_code unreadable;
  return fs::weakly_canonical(path, unreadable);
}

ExpandedFile expand_file(const std::string &path, const Invocation &configured) {
  KernelFile file = read_kernel_file(kernel_source_of(path), configured);
  file.unit.options = with_driver_options(std::move(file.unit.options), "");
  Flattened whole = flatten(file.unit);
  return {std::move(file), std::move(whole)};
}

std::set<fs::path> sources_used_by(const std::vector<std::string> &paths,
                                   const Invocation &invocation) {
  std::set<fs::path> used;
  for (const std::string &path : paths)
    try {
      if (!fs::is_regular_file(path)) // A pipe can be read only once.
        continue;
      const ExpandedFile file = expand_file(path, Configured(invocation, path).invocation());
      std::ranges::transform(file.whole.files, std::inserter(used, used.end()), real_path);
      if (file.unit.source.name != path)
        used.insert(real_path(file.unit.source.name));
    } catch (const std::exception &) {
      continue;
    }
  return used;
}

std::vector<std::string> data_files_of(const KernelFile &file, const Invocation &invocation) {
  std::vector<std::string> files;
  for (const LaunchLine &line : read_launch_lines(file, invocation))
    for (const Assignment &assignment : line.assignments)
      for (const Value &value : assignment.values)
        add_data(value, fs::path(file.unit.source.name).parent_path(), files);
  return files;
}

Inputs inputs_of(const Invocation &invocation, std::span<const std::string> instrumented) {
  Inputs inputs{{"/dev/stdin"}};
  if (invocation.command == Command::Instrument) {
    for (const std::string &path : instrumented)
      add_kernel_file(path, invocation, inputs);
    return inputs;
  }
  if (invocation.form() == Command::Run || invocation.command == Command::Report) {
    add_configuration(Configured(invocation, ""), inputs);
    for (const std::string &word : invocation.operands) {
      inputs.files.push_back(word);
      inputs.files.push_back(word.substr(word.find('=') + 1)); // As in `--input=FILE`.
    }
    return inputs;
  }
  for (const std::string &path : find_files(invocation.operands).kernel_files)
    add_kernel_file(path, invocation, inputs);
  return inputs;
}

} // namespace kcheck

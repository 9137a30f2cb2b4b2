#include "tool/batch/gather.h"

#include "runtime/instrumented/instrumented.h"
#include "runtime/support/files.h"
#include "tool/cli/configuration.h"
#include "tool/files.h"
#include "tool/instrument/flatten.h"
#include "tool/sim/simulation.h"

#include <algorithm>
#include <fstream>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> kernel_files_below(const fs::path &folder) {
  std::vector<std::string> paths;
  for (fs::recursive_directory_iterator entry(folder,
                                              fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path &path = entry->path();
    std::error_code unreadable;
    if (path.filename().native().starts_with('.') ||
        (entry->is_directory(unreadable) && fs::exists(path / "CMakeCache.txt", unreadable)))
      entry.disable_recursion_pending();
    else if (is_named_like_a_kernel_file(path) && entry->is_regular_file(unreadable))
      paths.push_back(path.lexically_normal());
  }
  std::ranges::sort(paths);
  return paths;
}

bool is_instrumented_copy(const std::string &path) {
  std::error_code unreadable;
  std::string start(256, '\0');
  if (fs::is_regular_file(path, unreadable))
    std::ifstream(path).read(start.data(), std::ssize(start));
  return has_instrumented_source(start);
}

// Empty for a file that cannot be read, which is for its own check to say.
std::vector<std::string> files_used_by(const std::string &path, const Invocation &invocation) {
  try {
    const Configured configured(invocation, path);
    const std::string source = is_simulation(path) ? Simulation(path).source_path() : path;
    std::vector<std::string> files =
        flatten(read_kernel_file(source, configured.invocation()).unit).files;
    if (source != path)
      files.push_back(source);
    return files;
  } catch (const std::exception &) {
    return {};
  }
}

std::vector<std::string> with_users(std::vector<std::string> paths, const Invocation &invocation) {
  std::set<fs::path> changed;
  for (const std::string &path : paths)
    changed.insert(fs::weakly_canonical(path));
  const auto has_changed = [&](const std::string &path) {
    return changed.contains(fs::weakly_canonical(path));
  };
  std::erase_if(paths, std::not_fn(is_named_like_a_kernel_file));
  for (std::string &path : kernel_files_below("."))
    if (!has_changed(path) && !is_instrumented_copy(path) &&
        std::ranges::any_of(files_used_by(path, invocation), has_changed))
      paths.push_back(std::move(path));
  return paths;
}

} // namespace

std::vector<std::string> gather_files(const Invocation &invocation) {
  std::vector<std::string> paths;
  for (const std::string &operand : invocation.operands)
    if (std::error_code unreadable; fs::is_directory(operand, unreadable))
      std::ranges::move(kernel_files_below(operand), std::back_inserter(paths));
    else
      paths.push_back(operand);
  if (invocation.hook)
    paths = with_users(std::move(paths), invocation);
  std::set<fs::path> seen;
  std::erase_if(paths, [&](const std::string &path) {
    return !seen.insert(fs::absolute(path).lexically_normal()).second ||
           is_instrumented_copy(path) || Configured(invocation, path).skips();
  });
  return paths;
}

std::set<std::string> files_that_stand_alone(const std::vector<std::string> &files,
                                             const Invocation &invocation) {
  std::set<fs::path> included;
  std::set<std::string> alone;
  if (invocation.hook)
    return alone;
  for (const std::string &path : files)
    if (std::error_code unreadable; fs::is_regular_file(path, unreadable))
      for (const std::string &used : files_used_by(path, invocation))
        included.insert(fs::weakly_canonical(used));
  for (const std::string &path : invocation.operands)
    if (is_named_like_a_kernel_file(path) && !included.contains(fs::weakly_canonical(path)))
      alone.insert(path);
  return alone;
}

} // namespace kcheck

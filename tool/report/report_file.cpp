#include "tool/report/report_file.h"

#include "runtime/common/os/paths.h"
#include "tool/cli/arguments.h"
#include "tool/files.h"

#include <fmt/core.h>

#include <map>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

// Empty for a file that holds nothing to lose.
std::string version_of(const std::string &path) {
  std::error_code missing;
  if (path.empty() || is_stream(path) || fs::file_size(path, missing) == 0 || missing)
    return {};
  return fmt::format("{} {}", os::file_identity(path),
                     fs::last_write_time(path, missing).time_since_epoch().count());
}

} // namespace

ReportFile::ReportFile(std::string path)
    : path_(std::move(path)), version_at_start_(version_of(path_)) {}

bool ReportFile::rename_if_taken() {
  if (const std::string now = version_of(path_); now.empty() || now == version_at_start_)
    return false;
  const std::string extension = fs::path(path_).extension();
  path_ = fs::path(path_).replace_extension(name_for_process("%h.%p") + extension);
  return true;
}

std::vector<os::File> lock_report_folders(std::initializer_list<std::string> paths) {
  // Every run locks each folder once and in the same order, so none waits for ever.
  std::map<std::string, fs::path> by_identity;
  for (const std::string &path : paths)
    if (!path.empty() && !is_stream(path)) {
      // A report that is a link is written in its target's folder.
      const fs::path folder = fs::weakly_canonical(fs::absolute(path)).parent_path();
      by_identity.emplace(os::file_identity(folder), folder);
    }
  std::vector<os::File> locked;
  for (const auto &[identity, folder] : by_identity)
    try {
      locked.emplace_back(folder, os::File::Mode::Read).lock();
    } catch (const std::system_error &) {
      continue; // A folder that may not be read can still take the report.
    }
  return locked;
}

} // namespace kcheck

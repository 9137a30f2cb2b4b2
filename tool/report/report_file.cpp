#include "tool/report/report_file.h"

#include "tool/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

// Empty for a file that holds nothing to lose.
std::string version_of(const std::string &path) {
  struct stat file{};
  if (path.empty() || is_stream(path) || stat(path.c_str(), &file) != 0 || file.st_size == 0)
    return {};
  return fmt::format("{} {}.{}", file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

} // namespace

ReportFile::ReportFile(std::string path)
    : path_(std::move(path)), version_at_start_(version_of(path_)) {}

bool ReportFile::gives_way() {
  if (const std::string now = version_of(path_); now.empty() || now == version_at_start_)
    return false;
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  const std::string extension = fs::path(path_).extension();
  path_ =
      fs::path(path_).replace_extension(fmt::format("{}.{}{}", host.data(), getpid(), extension));
  return true;
}

// Where the file system has no locks, runs that end at the same moment go unnoticed.
ReportLock::ReportLock(const std::string &path) {
  if (path.empty() || is_stream(path))
    return;
  const int folder = open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder >= 0)
    flock(folder_.emplace(folder, path).number(), LOCK_EX);
}

} // namespace kcheck

#include "runtime/common/os/paths.h"

#include "runtime/common/os/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace kcheck::os {

namespace fs = std::filesystem;

// The inode comes first, since each host has its own number for the device.
std::string file_identity(const fs::path &path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0)
    return {};
  return std::to_string(file.st_ino) + ' ' + std::to_string(file.st_dev);
}

std::error_code access_error(const fs::path &path, Access wanted) {
  const bool has_access = access(path.c_str(), wanted == Access::Write ? W_OK : X_OK) == 0;
  return {has_access ? 0 : errno, std::generic_category()};
}

fs::path make_unique_folder(const fs::path &parent, const std::string &name_prefix) {
  std::string folder = parent / (name_prefix + "XXXXXX");
  if (mkdtemp(folder.data()) == nullptr)
    throw_last_error("cannot make a temporary folder in '" + parent.native() + "'");
  return folder;
}

fs::path temporary_folder() {
  const char *chosen = std::getenv("TMPDIR");
  return fs::absolute(chosen != nullptr && *chosen != 0 ? chosen : "/tmp");
}

} // namespace kcheck::os

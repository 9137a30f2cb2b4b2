#include "runtime/opencl/quirks/pocl_cache.h"

#include "runtime/common/os/paths.h"
#include "runtime/common/os/process.h"

#include <cstdlib>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

fs::path pocl_cache() {
  if (const char *chosen = std::getenv("POCL_CACHE_DIR"); chosen != nullptr && *chosen != 0)
    return chosen;
  if (const char *base = std::getenv("XDG_CACHE_HOME"); base != nullptr && *base != 0)
    return fs::path(base) / "pocl/kcache";
  const char *home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.cache/pocl/kcache" : "/tmp/pocl/kcache";
}

} // namespace

fs::path unwritable_pocl_cache() {
  const fs::path cache = pocl_cache();
  std::error_code unreadable;
  fs::path nearest = fs::absolute(cache);
  while (!fs::exists(nearest, unreadable) && nearest.has_relative_path())
    nearest = nearest.parent_path();
  const bool is_writable = fs::is_directory(nearest, unreadable) &&
                           !os::access_error(nearest, os::Access::Write) &&
                           !os::access_error(nearest, os::Access::Execute);
  return is_writable ? fs::path() : cache;
}

void replace_unwritable_pocl_cache(const fs::path &folder) {
  if (!unwritable_pocl_cache().empty())
    os::set_variable("POCL_CACHE_DIR", folder / "pocl");
}

} // namespace kcheck

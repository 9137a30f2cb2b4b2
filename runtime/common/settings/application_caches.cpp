#include "runtime/common/settings/application_caches.h"

#include "runtime/common/os/process.h"

#include <fmt/core.h>

#include <cstdlib>

namespace kcheck {
namespace {

constexpr std::string_view tag = " -DKCHECK_CACHE_TAG_";

} // namespace

void divert_binary_caches(const std::filesystem::path &folder) {
  for (const char *variable : {"CLFFT_CACHE_PATH", "CLBLAS_CACHE_PATH", "VIENNACL_CACHE_PATH"})
    os::unset_variable(variable);
  os::set_variable("CLESPERANTO_NO_CACHE", "1");
  if (folder.empty()) {
    os::set_variable("PYOPENCL_NO_CACHE", "1");
    os::set_variable("OPENCV_OPENCL_CACHE_ENABLE", "0");
    return;
  }
  os::set_variable("OPENCV_OPENCL_CACHE_DIR", folder);
  const std::string options =
      fmt::format("{}{}{}", without_cache_tag(std::getenv("PYOPENCL_BUILD_OPTIONS")), tag,
                  folder.filename().native());
  os::set_variable("PYOPENCL_BUILD_OPTIONS", options);
}

std::string without_cache_tag(const char *build_options) {
  std::string options = build_options != nullptr ? build_options : "";
  if (const std::size_t at = options.find(tag); at != std::string::npos)
    options.erase(at, options.find(' ', at + 1) - at);
  return options;
}

} // namespace kcheck

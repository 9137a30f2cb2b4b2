#include "runtime/opencl/programs/pocl_header.h"

#include "runtime/common/support/files.h"
#include "runtime/opencl/immortal.h"

#include <dlfcn.h>

#include <map>
#include <mutex>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

struct Headers {
  std::mutex mutex;
  std::map<cl_platform_id, std::optional<BuiltinHeader>> by_platform;
};

// Every handle of an installable driver starts with a pointer to the driver's table of functions.
fs::path library_of(cl_platform_id platform) {
  const auto *table = *reinterpret_cast<const cl_icd_dispatch *const *>(platform);
  Dl_info library;
  if (dladdr(reinterpret_cast<const void *>(table->clBuildProgram), &library) == 0)
    return {};
  std::error_code gone;
  return fs::canonical(library.dli_fname, gone);
}

std::optional<BuiltinHeader> read_header(cl_platform_id platform) {
  if (query_text(driver.clGetPlatformInfo, platform, CL_PLATFORM_NAME) !=
      "Portable Computing Language")
    return std::nullopt;
  // The library is in PREFIX/lib or in PREFIX/lib/ARCHITECTURE.
  const fs::path above = library_of(platform).parent_path().parent_path();
  for (const fs::path &prefix : {above, above.parent_path()})
    if (prefix.is_absolute())
      if (const auto text = try_read_file(prefix / "share/pocl/include/opencl-c.h"))
        return BuiltinHeader(*text);
  return std::nullopt;
}

} // namespace

const BuiltinHeader *pocl_header(cl_device_id device) {
  // Its other devices may pass the source on to another compiler.
  if ((query<cl_device_type>(driver.clGetDeviceInfo, device, CL_DEVICE_TYPE) &
       CL_DEVICE_TYPE_CPU) == 0)
    return nullptr;
  auto *const platform = query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  auto &headers = immortal<Headers>();
  const std::lock_guard lock(headers.mutex);
  const auto [entry, is_new] = headers.by_platform.try_emplace(platform);
  std::optional<BuiltinHeader> &header = entry->second;
  if (is_new)
    header = read_header(platform);
  return header ? &*header : nullptr;
}

} // namespace kcheck

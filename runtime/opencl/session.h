#pragma once

#include "runtime/common/support/disk_cache.h"
#include "runtime/opencl/immortal.h"
#include "runtime/opencl/reporter.h"

namespace kcheck {

// What every part of the layer shares. Its first use throws SettingError on a bad variable.
struct Session {
  const Settings settings = settings_from_environment();
  Reporter reporter{settings};
  DiskCache cache{cache_folder(settings.cache_dir), settings.cache_bytes};
};

inline Session &session() { return immortal<Session>(); }

} // namespace kcheck

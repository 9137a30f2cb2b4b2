#include "runtime/settings/application_caches.h"

#include <cstdlib>

namespace kcheck {

void hide_binary_caches() {
  setenv("PYOPENCL_NO_CACHE", "1", 0);
  setenv("OPENCV_OPENCL_CACHE_ENABLE", "0", 0);
  unsetenv("CLFFT_CACHE_PATH");
}

} // namespace kcheck

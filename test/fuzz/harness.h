// What the fuzz targets share.
#pragma once

#include "runtime/common/support/files.h"
#include "runtime/opencl/rewriting/rewriter.h"

#include <cstdio>
#include <cstdlib>

// Each target defines this.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size);

namespace kcheck::fuzz {

inline void require(bool holds, const char *what) {
  if (holds)
    return;
  std::fprintf(stderr, "does not hold: %s\n", what);
  std::abort();
}

inline std::string_view as_text(const std::uint8_t *data, std::size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

// Of kernels.cl, in the current folder.
inline const Manifest &manifest() {
  static const RewriteResult result =
      run_rewriter({{{{"kernels.cl", read_file("kernels.cl")}, {}, {"-cl-std=CL2.0"}}}});
  require(result.outcome == RewriteResult::Outcome::Rewritten, result.message.c_str());
  return result.manifest;
}

} // namespace kcheck::fuzz

// What the layer offers the host behind `kcheck FILE`, beyond the OpenCL API. Private: both sides
// come from one build.
#pragma once

#include "runtime/model/rewrite.h"

#include <CL/cl.h>

namespace kcheck {

struct BuiltFile {
  // Built, and the caller's to release. Create its kernels, set the arguments that the manifest
  // lists and launch them as usual; the layer adds the hidden ones. It has no unchecked form, so
  // launch only the kernels that the settings select.
  cl_program program = nullptr;
  RewriteResult rewrite;
  // Why there is no program: Clang's diagnostics if `rewrite` says DoesNotCompile, else a sentence.
  std::string failure;
};

// The driver sees only the checked source, so the unit's name and options may hold any character.
using BuildFile = BuiltFile (*)(cl_context context, cl_device_id device, const SourceUnit &unit);

inline constexpr cl_context_info build_file_query = 0x4b434b01;

// Null where the layer is not loaded.
inline BuildFile find_build_file(cl_context context) {
  BuildFile function = nullptr;
  clGetContextInfo(context, build_file_query, sizeof function, &function, nullptr);
  return function;
}

} // namespace kcheck

// What the layer offers the host behind `kcheck FILE`, beyond the OpenCL API. Private: both sides
// come from one build.
#pragma once

#include "runtime/common/model/rewrite.h"
#include "runtime/opencl/query.h"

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
// Under a profile it also builds `plain`, the same file in a form that is fit for it.
using BuildFile = BuiltFile (*)(cl_context context, cl_device_id device, const SourceUnit &unit,
                                const std::optional<SourceUnit> &plain);

inline constexpr cl_context_info build_file_query = 0x4b434b01;
inline constexpr cl_context_info has_started_query = 0x4b434b02;
inline constexpr cl_context_info can_stop_query = 0x4b434b03;

// Whether a launch that is under way has been seen to start on the device.
inline bool launch_has_started(cl_context context) {
  return query<bool>(clGetContextInfo, context, has_started_query);
}

// Tries to stop a small kernel on the context's first device.
inline bool driver_can_be_stopped(cl_context context) {
  return query<bool>(clGetContextInfo, context, can_stop_query);
}

// Null where the layer is not loaded.
inline BuildFile find_build_file(cl_context context) {
  return query<BuildFile>(clGetContextInfo, context, build_file_query);
}

} // namespace kcheck

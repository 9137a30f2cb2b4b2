// All the state of the layer. OpenCL calls it through plain functions, so they find it by layer().
#pragma once

#include "runtime/core/session.h"
#include "runtime/opencl/backend.h"
#include "runtime/opencl/handle_table.h"
#include "runtime/opencl/linked/inbox.h"
#include "runtime/opencl/programs/program.h"
#include "runtime/opencl/programs/source_files.h"
#include "runtime/opencl/quirks/pocl_header.h"
#include "runtime/opencl/quirks/pocl_workers.h"

namespace kcheck {

// An extension's function, and what sees its arguments first. See calls/extensions.cpp.
struct HookedFunction {
  void *function = nullptr;
  void (*hook)(std::span<std::uintptr_t>) = nullptr;
};

inline constexpr std::size_t most_hooked_functions = 48;

struct Layer {
  cl_icd_dispatch calls{}; // Loaders pass a call on where its entry is null.
  int process = 0;         // The one that started the session.
  OpenClBackend backend;
  FindingInbox inbox;
  // These are empty until the layer has started, and for good if a variable is bad.
  std::optional<Session> session;
  std::optional<SourceFiles> source_files;

  // A kernel counts as a reference to its program, since the application can get at it that way.
  HandleTable<cl_program, Program> programs;
  HandleTable<cl_kernel, ApplicationKernel> kernels;
  std::atomic<std::uint64_t> last_program_number = 0;
  Locked<std::map<void *, cl_device_id>> command_buffer_devices;
  Locked<std::array<HookedFunction, most_hooked_functions>> hooked_functions;
  std::once_flag has_launched;

  // These two serve where the disk cache is off, and have its keys.
  Locked<std::map<std::string, std::string>> inputs_of_binaries;
  Locked<std::map<std::string, std::vector<DeviceMacro>>> device_macros;

  PoclHeaders pocl_headers;
  PoclWorkers pocl_workers;
};

// It is never destroyed, for the reason that Session gives.
inline Layer &layer() {
  static auto *const instance = new Layer();
  return *instance;
}

inline Session &session() { return *layer().session; }

} // namespace kcheck

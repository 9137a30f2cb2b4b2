// The functions through which an ICD loader finds and starts the layer.
#include "runtime/common/report/alarm.h"
#include "runtime/common/support/installation.h"
#include "runtime/opencl/intercept.h"
#include "runtime/opencl/launches/in_flight.h"
#include "runtime/opencl/profile/queues.h"
#include "runtime/opencl/session.h"
#include "runtime/opencl/test_controls.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace kcheck {
namespace {

constexpr cl_uint table_entries = sizeof(cl_icd_dispatch) / sizeof(void *);

// Loaders pass a call on where its entry is null.
cl_icd_dispatch layer{};
pid_t started_in = 0;

void keep_loaded(const void *code) {
  Dl_info library;
  if (dladdr(code, &library) != 0)
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void start(const cl_icd_dispatch &target, cl_uint entries) {
  std::memcpy(&driver, &target, std::min(entries, table_entries) * sizeof(void *));
  keep_loaded(reinterpret_cast<const void *>(driver.clFinish));
  intercept_linked_copies(layer);
  try {
    rewriter_path(); // OPENCL_LAYERS may be relative to a folder that the application then leaves.
    test_controls();
    session().reporter.record(Started{});
  } catch (const std::exception &error) {
    std::fprintf(stderr, "kcheck: error: %s; nothing will be checked\n", error.what());
    if (const char *folder = std::getenv(journal_variable))
      raise_alarm(folder, std::string("a process ran unchecked: ") + error.what());
    return;
  }
  started_in = getpid();
  for (const auto intercept :
       {intercept_builds, intercept_device_queries, intercept_events, intercept_extensions,
        intercept_file_host, intercept_kernels, intercept_launches, intercept_memory,
        intercept_memory_objects, intercept_programs, intercept_queues, intercept_transfers,
        intercept_waits})
    intercept(layer);
  intercept_instrumented(layer);
}

[[gnu::destructor]] void finish() {
  if (started_in != getpid())
    return;
  abandon_launches_in_flight();
  session().reporter.close();
}

} // namespace
} // namespace kcheck

extern "C" {

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                     size_t param_value_size, void *param_value,
                                                     size_t *param_value_size_ret) {
  const auto answer = [&](const auto &value) {
    return kcheck::answer_query(&value, sizeof value, param_value_size, param_value,
                                param_value_size_ret);
  };
  if (param_name == CL_LAYER_API_VERSION)
    return answer(cl_layer_api_version{CL_LAYER_API_VERSION_100});
  return param_name == CL_LAYER_NAME ? answer("kcheck") : CL_INVALID_VALUE;
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint num_entries,
                                                  const cl_icd_dispatch *target_dispatch,
                                                  cl_uint *num_entries_ret,
                                                  const cl_icd_dispatch **layer_dispatch_ret) {
  if (target_dispatch == nullptr || num_entries_ret == nullptr || layer_dispatch_ret == nullptr)
    return CL_INVALID_VALUE;
  // A process may hold two loaders. The first one's table serves both: it dispatches by handle.
  static std::once_flag once;
  std::call_once(once, kcheck::start, *target_dispatch, num_entries);
  *num_entries_ret = std::min(num_entries, kcheck::table_entries);
  *layer_dispatch_ret = &kcheck::layer;
  return CL_SUCCESS;
}

[[gnu::visibility("default")]] cl_int
clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret,
                          const cl_properties * /*properties*/) {
  return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}
}

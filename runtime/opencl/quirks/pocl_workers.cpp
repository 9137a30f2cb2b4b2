#include "runtime/opencl/quirks/pocl_workers.h"

#include "runtime/common/os/library.h"
#include "runtime/common/os/thread.h"
#include "runtime/opencl/quirks/quirks.h"

#include <algorithm>
#include <array>

namespace kcheck {
namespace {

// Only the pages that a kernel touches take memory.
constexpr std::size_t wanted_stack_bytes = std::size_t{1} << 30;

// PoCL loads this library as it starts its workers. The path is empty until then.
std::filesystem::path workers_library() {
  return os::loaded_library("/libpocl-devices-pthread.so");
}

// With several platforms, ocl-icd starts them all before it loads any layer. No OpenCL call ends
// PoCL's workers, so this uses the `uninit` and `reinit` entries of its device's own table. They
// stand just ahead of `alloc_mem_obj`, whose place tells the layouts of PoCL 3 to 7 from any other.
void restart_workers(const os::Library &library, cl_device_id device) {
  std::array<void *, 512> table{};
  if (void *const fill = library.find_symbol("pocl_pthread_init_device_ops"))
    reinterpret_cast<void (*)(void *)>(fill)(static_cast<void *>(table.data()));
  const void *const allocate = library.find_symbol("pocl_driver_alloc_mem_obj");
  const auto place = std::ranges::find(table, allocate) - table.begin();
  if (allocate != nullptr && place >= 15 && place <= 17) {
    const std::size_t stop = place == 15 ? 13 : 14;
    reinterpret_cast<cl_int (*)(unsigned, cl_device_id)>(table[stop])(0, device);
    reinterpret_cast<cl_int (*)(unsigned, cl_device_id, const char *)>(table[stop + 1])(0, device,
                                                                                        nullptr);
  }
}

// Starts PoCL if need be. Null if it has no device with worker threads.
cl_device_id threaded_device(cl_platform_id platform) {
  std::array<cl_device_id, 16> devices{};
  driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, devices.size(), devices.data(), nullptr);
  for (cl_device_id device : devices) {
    const std::string name =
        device != nullptr ? query_text(driver.clGetDeviceInfo, device, CL_DEVICE_NAME) : "";
    if (name.starts_with("pthread") ||
        (name.starts_with("cpu") && !name.starts_with("cpu-minimal")))
      return device;
  }
  return nullptr;
}

} // namespace

void PoclWorkers::settle(cl_platform_id wanted) {
  const std::lock_guard lock(mutex_);
  cl_uint count = 0;
  if (are_settled_ || driver.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS)
    return;
  std::vector<cl_platform_id> platforms(count);
  driver.clGetPlatformIDs(count, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    if ((wanted != nullptr && platform != wanted) ||
        !quirks_of(query_text(driver.clGetPlatformInfo, platform, CL_PLATFORM_NAME), "", false)
             .has_small_worker_stacks)
      continue;
    are_settled_ = true;
    const std::filesystem::path running = workers_library();
    // PoCL starts its workers with the process's default attributes. Its device without workers
    // runs groups on the thread that waits, and of those only the main thread's stack can still
    // grow.
    os::with_large_thread_stacks(wanted_stack_bytes, [&] {
      if (cl_device_id device = threaded_device(platform); device == nullptr)
        os::let_main_stack_grow();
      else if (!running.empty())
        restart_workers(os::Library(running), device);
    });
    return;
  }
}

void PoclWorkers::leave_alone_if_running() {
  const std::lock_guard lock(mutex_);
  are_settled_ |= !workers_library().empty();
}

} // namespace kcheck

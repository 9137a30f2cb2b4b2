#include "runtime/opencl/pocl_stacks.h"

#include "runtime/opencl/immortal.h"
#include "runtime/opencl/intercept.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <thread>

namespace kcheck {
namespace {

// Only the pages that a kernel touches take memory.
constexpr std::size_t wanted_stack_bytes = std::size_t{1} << 30;

struct Workers {
  std::recursive_mutex mutex; // PoCL's start can call the loader again, through hwloc.
  bool are_settled = false;
};

// A limit on address space, or strict accounting of it, must leave most to the application.
bool has_room_for_stacks(std::size_t each) {
  const std::size_t bytes = 4 * each * std::max(std::thread::hardware_concurrency(), 1U);
  void *const room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

// PoCL starts its workers with the process's default attributes.
void with_large_stacks(const auto &start_threads) {
  pthread_attr_t attributes;
  if (pthread_getattr_default_np(&attributes) != 0)
    return;
  std::size_t usual = 0;
  pthread_attr_getstacksize(&attributes, &usual);
  const auto set_default = [&](std::size_t bytes) {
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_setattr_default_np(&attributes);
  };
  std::size_t large = wanted_stack_bytes;
  while (large > usual && !has_room_for_stacks(large))
    large /= 2;
  set_default(std::max(large, usual));
  start_threads();
  set_default(usual);
  pthread_attr_destroy(&attributes);
}

// PoCL's device without workers runs groups on the thread that waits. Only the main thread's stack
// can still grow, and Linux leaves room below it for 128 MiB.
void let_main_stack_grow() {
  constexpr rlim_t room = rlim_t{120} << 20;
  if (rlimit limit{}; getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < room) {
    limit.rlim_cur = std::min(room, limit.rlim_max);
    setrlimit(RLIMIT_STACK, &limit);
  }
}

// PoCL loads this library as it starts its workers. Empty until then.
std::string workers_library() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t /*size*/, void *found) {
        if (!std::string_view(library->dlpi_name).ends_with("/libpocl-devices-pthread.so"))
          return 0;
        *static_cast<std::string *>(found) = library->dlpi_name;
        return 1;
      },
      &path);
  return path;
}

// With several platforms, ocl-icd starts them all before it loads any layer. No OpenCL call ends
// PoCL's workers, so this uses the `uninit` and `reinit` entries of its device's own table. They
// stand just ahead of `alloc_mem_obj`, whose place tells the layouts of PoCL 3 to 7 from any other.
void restart_workers(const std::string &path, cl_device_id device) {
  void *const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr)
    return;
  std::array<void *, 512> table{};
  if (void *const fill = dlsym(library, "pocl_pthread_init_device_ops"))
    reinterpret_cast<void (*)(void *)>(fill)(static_cast<void *>(table.data()));
  const void *const allocate = dlsym(library, "pocl_driver_alloc_mem_obj");
  const auto place = std::ranges::find(table, allocate) - table.begin();
  if (allocate != nullptr && place >= 15 && place <= 17) {
    const std::size_t stop = place == 15 ? 13 : 14;
    reinterpret_cast<cl_int (*)(unsigned, cl_device_id)>(table[stop])(0, device);
    reinterpret_cast<cl_int (*)(unsigned, cl_device_id, const char *)>(table[stop + 1])(0, device,
                                                                                        nullptr);
  }
  dlclose(library);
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

// `wanted` is null where the call may reach any platform.
void settle_workers(cl_platform_id wanted) {
  auto &workers = immortal<Workers>();
  const std::lock_guard lock(workers.mutex);
  cl_uint count = 0;
  if (workers.are_settled || driver.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS)
    return;
  std::vector<cl_platform_id> platforms(count);
  driver.clGetPlatformIDs(count, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    if ((wanted != nullptr && platform != wanted) ||
        query_text(driver.clGetPlatformInfo, platform, CL_PLATFORM_NAME) !=
            "Portable Computing Language")
      continue;
    workers.are_settled = true;
    const std::string running = workers_library();
    with_large_stacks([&] {
      if (cl_device_id device = threaded_device(platform); device == nullptr)
        let_main_stack_grow();
      else if (!running.empty())
        restart_workers(running, device);
    });
    return;
  }
}

// An application can give PoCL no work before it has made one of these two calls.

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count) {
  settle_workers(platform);
  return driver.clGetDeviceIDs(platform, type, room, devices, count);
}

cl_context create_context_from_type(const cl_context_properties *properties, cl_device_type type,
                                    void(CL_CALLBACK *notify)(const char *, const void *, size_t,
                                                              void *),
                                    void *data, cl_int *status) {
  settle_workers(nullptr);
  return driver.clCreateContextFromType(properties, type, notify, data, status);
}

} // namespace

void leave_running_pocl_alone() {
  auto &workers = immortal<Workers>();
  const std::lock_guard lock(workers.mutex);
  workers.are_settled |= !workers_library().empty();
}

void intercept_device_queries(cl_icd_dispatch &layer) {
  layer.clGetDeviceIDs = get_device_ids;
  layer.clCreateContextFromType = create_context_from_type;
}

} // namespace kcheck

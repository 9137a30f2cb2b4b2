// Extension functions come straight from the driver, past the layer's table. Those that set an
// argument or launch a kernel are wrapped here, or the twin would miss them.
#include "runtime/layer/intercept.h"
#include "runtime/layer/launches/kernels.h"
#include "runtime/layer/launches/memory.h"
#include "runtime/layer/session.h"

#include <CL/cl_ext.h>

namespace kcheck {
namespace {

constexpr const char *set_pointer_name = "clSetKernelArgMemPointerINTEL";
constexpr const char *record_launch_name = "clCommandNDRangeKernelKHR";

cl_context context_of(cl_kernel kernel) {
  return query<cl_context>(driver.clGetKernelInfo, kernel, CL_KERNEL_CONTEXT);
}

// Null for a kernel that is not valid.
template <typename Function>
Function find_function(cl_kernel kernel, const char *name) {
  const auto devices =
      query_list<cl_device_id>(driver.clGetContextInfo, context_of(kernel), CL_CONTEXT_DEVICES);
  if (devices.empty())
    return nullptr;
  return reinterpret_cast<Function>(driver.clGetExtensionFunctionAddressForPlatform(
      query<cl_platform_id>(driver.clGetDeviceInfo, devices.front(), CL_DEVICE_PLATFORM), name));
}

std::optional<ArgumentMemory> unified_memory_at(cl_kernel kernel, const void *pointer) {
  const auto get_info = find_function<clGetMemAllocInfoINTEL_fn>(kernel, "clGetMemAllocInfoINTEL");
  cl_context context = context_of(kernel);
  const void *start = pointer != nullptr && get_info != nullptr
                          ? query<void *>(get_info, context, pointer, CL_MEM_ALLOC_BASE_PTR_INTEL)
                          : nullptr;
  if (start == nullptr)
    return shared_memory_at(pointer);
  return memory_at(pointer, start,
                   query<size_t>(get_info, context, pointer, CL_MEM_ALLOC_SIZE_INTEL));
}

cl_int set_pointer(cl_kernel handle, cl_uint index, const void *pointer) {
  const auto function = find_function<clSetKernelArgMemPointerINTEL_fn>(handle, set_pointer_name);
  if (function == nullptr)
    return CL_INVALID_KERNEL;
  const auto set = [&](cl_kernel on) { return function(on, index, pointer); };
  const cl_int status = set(handle);
  if (const auto kernel = kernels().find(handle); kernel && status == CL_SUCCESS)
    kernel->set_argument(index, unified_memory_at(handle, pointer), set);
  return status;
}

// The extension is provisional and its types keep changing, so they are passed on as they come.
cl_int record_launch(void *commands, cl_command_queue queue, const void *properties,
                     cl_kernel handle, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint wait_count,
                     const void *waits, void *point, void *command) {
  const auto function = find_function<decltype(&record_launch)>(handle, record_launch_name);
  if (function == nullptr)
    return CL_INVALID_KERNEL;
  const cl_int status = function(commands, queue, properties, handle, dimensions, offset, global,
                                 local, wait_count, waits, point, command);
  if (const auto kernel = kernels().find(handle); kernel && status == CL_SUCCESS) {
    session().reporter.record(Launches{});
    if (kernel->selected)
      session().reporter.record(
          Unchecked{.kernel = kernel->name, .reason = "it was recorded in a command buffer"});
    else
      session().reporter.record(SkippedLaunches{});
  }
  return status;
}

void *wrapped(void *function, const char *name) {
  if (function != nullptr && std::string_view(name) == set_pointer_name)
    return reinterpret_cast<void *>(set_pointer);
  if (function != nullptr && std::string_view(name) == record_launch_name)
    return reinterpret_cast<void *>(record_launch);
  return function;
}

void *get_address(const char *name) {
  return wrapped(driver.clGetExtensionFunctionAddress(name), name);
}

void *get_address_for_platform(cl_platform_id platform, const char *name) {
  return wrapped(driver.clGetExtensionFunctionAddressForPlatform(platform, name), name);
}

} // namespace

void intercept_extensions(cl_icd_dispatch &layer) {
  layer.clGetExtensionFunctionAddress = get_address;
  layer.clGetExtensionFunctionAddressForPlatform = get_address_for_platform;
}

} // namespace kcheck

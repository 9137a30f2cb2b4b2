// Extension functions come straight from the driver, past the layer's table. Those that set an
// argument, launch a kernel or write a buffer are wrapped here, or kcheck would miss them.
#include "runtime/layer/intercept.h"
#include "runtime/layer/launches/kernels.h"
#include "runtime/layer/launches/memory.h"
#include "runtime/layer/session.h"

#include <CL/cl_ext.h>

#include <algorithm>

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
    const std::lock_guard lock(kernel->mutex);
    for (const auto &object : kernel->objects)
      if (object && object->marked().marks)
        object->marked().marks->give_up();
    session().reporter.record(Launches{});
    if (kernel->selected)
      session().reporter.record(
          Unchecked{.kernel = kernel->name, .reason = "it was recorded in a command buffer"});
    else
      session().reporter.record(SkippedLaunches{});
  }
  return status;
}

// The commands that write a buffer have had their parameters reordered too. All are integers or
// pointers, so each is passed on as words, and any buffer among the first few may be written.
using Word = std::uintptr_t;
using Recorder = cl_int(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                        Word, Word, Word, Word);
constexpr std::size_t words_with_buffers = 5;

std::array<std::atomic<void *>, 16> recorders; // Room for four drivers.

template <std::size_t Index, typename... Words>
cl_int record_write(Words... words) {
  const std::array<Word, sizeof...(words)> all{words...};
  for (const Word word : std::span(all).first(words_with_buffers))
    if (const auto marks = marks_of(reinterpret_cast<cl_mem>(word)).marks)
      marks->give_up();
  return reinterpret_cast<Recorder *>(recorders[Index].load())(words...);
}

template <std::size_t Index = 0>
void *wrapped_recorder(void *function) {
  void *taken = nullptr;
  if (recorders[Index].compare_exchange_strong(taken, function) || taken == function)
    return reinterpret_cast<void *>(static_cast<Recorder *>(record_write<Index>));
  if constexpr (Index + 1 < recorders.size())
    return wrapped_recorder<Index + 1>(function);
  return function;
}

bool holds_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return name.find(part) != name.npos; });
}

void *wrapped(void *function, const char *name) {
  if (function == nullptr)
    return nullptr;
  if (std::string_view(name) == set_pointer_name)
    return reinterpret_cast<void *>(set_pointer);
  if (std::string_view(name) == record_launch_name)
    return reinterpret_cast<void *>(record_launch);
  if (holds_any(name, {"clCommandCopyBufferKHR", "clCommandCopyBufferRectKHR",
                       "clCommandCopyImageToBufferKHR", "clCommandFillBufferKHR"}))
    return wrapped_recorder(function);
  if (holds_any(name, {"clCreate", "clImport", "clConvert", "clGetPlane"}) &&
      !holds_any(name, {"Command", "Devices", "Event", "Program", "Semaphore"}))
    expect_unseen_objects();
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

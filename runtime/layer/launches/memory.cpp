#include "runtime/layer/launches/memory.h"

#include "runtime/layer/immortal.h"
#include "runtime/layer/intercept.h"

#include <map>
#include <mutex>

namespace kcheck {
namespace {

// Shared virtual memory and buffers over host memory are all parts of this one allocation.
constexpr std::uintptr_t host_address_space = 1;

struct SharedBlocks {
  std::mutex mutex;
  std::map<const void *, std::size_t> sizes;
};

void forget_block(const void *start) {
  auto &blocks = immortal<SharedBlocks>();
  const std::lock_guard lock(blocks.mutex);
  blocks.sizes.erase(start);
}

void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  void *start = driver.clSVMAlloc(context, flags, size, alignment);
  if (start != nullptr) {
    auto &blocks = immortal<SharedBlocks>();
    const std::lock_guard lock(blocks.mutex);
    blocks.sizes[start] = size;
  }
  return start;
}

void svm_free(cl_context context, void *start) {
  forget_block(start);
  driver.clSVMFree(context, start);
}

using FreeCallback = void(CL_CALLBACK *)(cl_command_queue, cl_uint, void **, void *);

cl_int enqueue_svm_free(cl_command_queue queue, cl_uint count, void **starts, FreeCallback callback,
                        void *data, cl_uint wait_count, const cl_event *waits, cl_event *event) {
  // A callback frees with clSVMFree, if at all.
  for (cl_uint index = 0; callback == nullptr && starts != nullptr && index < count; ++index)
    forget_block(starts[index]);
  return driver.clEnqueueSVMFree(queue, count, starts, callback, data, wait_count, waits, event);
}

} // namespace

ArgumentMemory memory_of(cl_mem buffer) {
  if (buffer == nullptr)
    return {};
  const auto get_info = driver.clGetMemObjectInfo;
  auto *const parent = query<cl_mem>(get_info, buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  auto *const whole = parent != nullptr ? parent : buffer;
  ArgumentMemory memory{.size = query<size_t>(get_info, buffer, CL_MEM_SIZE),
                        .allocation = reinterpret_cast<std::uintptr_t>(whole),
                        .start =
                            parent != nullptr ? query<size_t>(get_info, buffer, CL_MEM_OFFSET) : 0};
  if ((query<cl_mem_flags>(get_info, whole, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0) {
    memory.allocation = host_address_space;
    memory.start +=
        reinterpret_cast<std::uintptr_t>(query<void *>(get_info, whole, CL_MEM_HOST_PTR));
  }
  return memory;
}

ArgumentMemory memory_at(const void *pointer, const void *start, std::uint64_t size) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  return {.size = size,
          .allocation = host_address_space,
          .start = address,
          .pointer_offset = reinterpret_cast<std::uintptr_t>(pointer) - address};
}

std::optional<ArgumentMemory> shared_memory_at(const void *pointer) {
  if (pointer == nullptr)
    return ArgumentMemory();
  auto &blocks = immortal<SharedBlocks>();
  const std::lock_guard lock(blocks.mutex);
  const auto after = blocks.sizes.upper_bound(pointer);
  if (after == blocks.sizes.begin())
    return std::nullopt;
  const auto [start, size] = *std::prev(after);
  const ArgumentMemory memory = memory_at(pointer, start, size);
  return memory.pointer_offset <= size ? std::optional(memory) : std::nullopt;
}

bool any_shared_memory() {
  auto &blocks = immortal<SharedBlocks>();
  const std::lock_guard lock(blocks.mutex);
  return !blocks.sizes.empty();
}

void intercept_memory(cl_icd_dispatch &layer) {
  layer.clSVMAlloc = svm_alloc;
  layer.clSVMFree = svm_free;
  layer.clEnqueueSVMFree = enqueue_svm_free;
}

} // namespace kcheck

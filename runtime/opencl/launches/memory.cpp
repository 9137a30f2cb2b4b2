#include "runtime/opencl/launches/memory.h"

#include "runtime/opencl/immortal.h"
#include "runtime/opencl/intercept.h"

#include <map>
#include <mutex>

namespace kcheck {
namespace {

// Shared virtual memory and buffers over host memory are all parts of this one allocation.
constexpr std::uintptr_t host_address_space = 1;

struct SharedBlock {
  std::size_t size;
  cl_svm_mem_flags flags;
};

struct SharedBlocks {
  std::mutex mutex;
  std::map<const void *, SharedBlock> by_start;
};

void set_access(ArgumentMemory &memory, cl_mem_flags flags) {
  memory.is_read_only = (flags & CL_MEM_READ_ONLY) != 0;
  memory.is_write_only = (flags & CL_MEM_WRITE_ONLY) != 0;
}

void forget_block(const void *start) {
  auto &blocks = immortal<SharedBlocks>();
  const std::lock_guard lock(blocks.mutex);
  blocks.by_start.erase(start);
}

void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  void *start = driver.clSVMAlloc(context, flags, size, alignment);
  if (start != nullptr) {
    auto &blocks = immortal<SharedBlocks>();
    const std::lock_guard lock(blocks.mutex);
    blocks.by_start[start] = {size, flags};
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
                            parent != nullptr ? query<size_t>(get_info, buffer, CL_MEM_OFFSET) : 0,
                        .handle = buffer};
  // A sub-buffer can only narrow what its parent allows.
  const auto flags = query<cl_mem_flags>(get_info, buffer, CL_MEM_FLAGS) |
                     (parent != nullptr ? query<cl_mem_flags>(get_info, parent, CL_MEM_FLAGS) : 0);
  set_access(memory, flags);
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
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
  const auto after = blocks.by_start.upper_bound(pointer);
  if (after == blocks.by_start.begin())
    return std::nullopt;
  const auto [start, block] = *std::prev(after);
  ArgumentMemory memory = memory_at(pointer, start, block.size);
  set_access(memory, block.flags);
  return memory.pointer_offset <= block.size ? std::optional(memory) : std::nullopt;
}

bool any_shared_memory() {
  auto &blocks = immortal<SharedBlocks>();
  const std::lock_guard lock(blocks.mutex);
  return !blocks.by_start.empty();
}

OwnedBuffer create_own_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes,
                              void *host) {
  cl_int status = CL_SUCCESS;
  OwnedBuffer buffer(driver.clCreateBuffer(context, flags, bytes, host, &status));
  require(status, "clCreateBuffer");
  return buffer;
}

void intercept_memory(cl_icd_dispatch &layer) {
  layer.clSVMAlloc = svm_alloc;
  layer.clSVMFree = svm_free;
  layer.clEnqueueSVMFree = enqueue_svm_free;
}

} // namespace kcheck

#include "runtime/opencl/calls/memory.h"

#include "runtime/opencl/calls/intercept.h"

namespace kcheck {
namespace {

void set_access(ArgumentMemory &memory, cl_mem_flags flags) {
  memory.is_read_only = (flags & CL_MEM_READ_ONLY) != 0;
  memory.is_write_only = (flags & CL_MEM_WRITE_ONLY) != 0;
}

void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  void *start = driver.clSVMAlloc(context, flags, size, alignment);
  if (start != nullptr) {
    ArgumentMemory block = memory_at(start, start, size);
    set_access(block, flags);
    session().shared_blocks.add(start, block);
  }
  return start;
}

void svm_free(cl_context context, void *start) {
  session().shared_blocks.remove(start);
  driver.clSVMFree(context, start);
}

using FreeCallback = void(CL_CALLBACK *)(cl_command_queue, cl_uint, void **, void *);

cl_int enqueue_svm_free(cl_command_queue queue, cl_uint count, void **starts, FreeCallback callback,
                        void *data, cl_uint wait_count, const cl_event *waits, cl_event *event) {
  // A callback frees with clSVMFree, if at all.
  for (cl_uint index = 0; callback == nullptr && starts != nullptr && index < count; ++index)
    session().shared_blocks.remove(starts[index]);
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

void intercept_memory(cl_icd_dispatch &calls) {
  calls.clSVMAlloc = svm_alloc;
  calls.clSVMFree = svm_free;
  calls.clEnqueueSVMFree = enqueue_svm_free;
}

} // namespace kcheck

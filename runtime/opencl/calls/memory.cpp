// Tells the session of the application's buffers, images and shared virtual memory.
#include "runtime/opencl/calls/intercept.h"

namespace kcheck {
namespace {

// Of cl_ext_buffer_device_address, which older headers lack.
constexpr cl_mem_properties has_device_address = 0x5000;
constexpr cl_mem_info device_addresses = 0x5001;

// A buffer with any other flag or property may get its contents by some extension's means.
bool is_plain(cl_mem_flags flags) {
  return (flags &
          ~cl_mem_flags{CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY |
                        CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_WRITE_ONLY |
                        CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS}) == 0;
}

enum class Made : std::uint8_t { Buffer, SubBuffer, Image, ByOtherMeans };

cl_mem add_object(cl_mem handle, Made made) {
  if (handle == nullptr)
    return nullptr;
  const auto get_info = driver.clGetMemObjectInfo;
  const auto flags = query<cl_mem_flags>(get_info, handle, CL_MEM_FLAGS);
  Allocations::Description object{
      .size = query<std::size_t>(get_info, handle, CL_MEM_SIZE),
      .parent = opaque(query<cl_mem>(get_info, handle, CL_MEM_ASSOCIATED_MEMOBJECT)),
      .is_over_host_memory = (flags & CL_MEM_USE_HOST_PTR) != 0,
      .is_foreign = made == Made::ByOtherMeans};
  if (made == Made::SubBuffer)
    object.start = query<std::size_t>(get_info, handle, CL_MEM_OFFSET);
  if (made == Made::Buffer && is_plain(flags) && session().settings.checks.uninit)
    object.init_shadow =
        std::make_shared<InitShadow>(session().backend, session().host,
                                     opaque(query<cl_context>(get_info, handle, CL_MEM_CONTEXT)),
                                     object.size, (flags & CL_MEM_COPY_HOST_PTR) != 0);
  session().allocations.add(opaque(handle), std::move(object));
  return handle;
}

template <auto Entry, Made How, typename... Arguments>
cl_mem create_object(Arguments... arguments) {
  session().allocations.drop_released();
  return add_object((driver.*Entry)(arguments...), How);
}

template <auto Entry, Made How, typename... Arguments>
cl_mem create_with_properties(cl_context context, const cl_mem_properties *properties,
                              Arguments... arguments) {
  if (properties == nullptr || *properties == 0)
    return create_object<Entry, How>(context, properties, arguments...);
  cl_mem handle = create_object<Entry, Made::ByOtherMeans>(context, properties, arguments...);
  for (; handle != nullptr && *properties != 0; properties += 2)
    if (*properties == has_device_address)
      for (const cl_ulong address :
           query_list<cl_ulong>(driver.clGetMemObjectInfo, handle, device_addresses))
        session().allocations.add_device_address(opaque(handle), address);
  return handle;
}

cl_int retain_object(cl_mem handle) {
  const cl_int status = driver.clRetainMemObject(handle);
  if (status == CL_SUCCESS)
    session().allocations.retain(opaque(handle));
  return status;
}

cl_int release_object(cl_mem handle) {
  const Allocations::Release when =
      session().allocations.release(opaque(handle), [](api::Memory last) { return own(cl(last)); });
  if (when == Allocations::Release::Now)
    return driver.clReleaseMemObject(handle);
  return when == Allocations::Release::Kept ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
}

cl_int set_destructor_callback(cl_mem handle, void(CL_CALLBACK *notify)(cl_mem, void *),
                               void *data) {
  session().allocations.never_keep(opaque(handle));
  return driver.clSetMemObjectDestructorCallback(handle, notify, data);
}

template <auto Entry, Made How>
void intercept(cl_icd_dispatch &calls) {
  calls.*Entry = create_object<Entry, How>;
}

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
  using Calls = cl_icd_dispatch;
  using enum Made;
  intercept<&Calls::clCreateBuffer, Buffer>(calls);
  intercept<&Calls::clCreateSubBuffer, SubBuffer>(calls);
  intercept<&Calls::clCreateImage, Image>(calls);
  intercept<&Calls::clCreateImage2D, Image>(calls);
  intercept<&Calls::clCreateImage3D, Image>(calls);
  intercept<&Calls::clCreatePipe, ByOtherMeans>(calls);
  intercept<&Calls::clCreateFromGLBuffer, ByOtherMeans>(calls);
  intercept<&Calls::clCreateFromGLRenderbuffer, ByOtherMeans>(calls);
  intercept<&Calls::clCreateFromGLTexture, ByOtherMeans>(calls);
  intercept<&Calls::clCreateFromGLTexture2D, ByOtherMeans>(calls);
  intercept<&Calls::clCreateFromGLTexture3D, ByOtherMeans>(calls);
  intercept<&Calls::clCreateFromEGLImageKHR, ByOtherMeans>(calls);
  calls.clCreateBufferWithProperties =
      create_with_properties<&Calls::clCreateBufferWithProperties, Buffer>;
  calls.clCreateImageWithProperties =
      create_with_properties<&Calls::clCreateImageWithProperties, Image>;
  calls.clSVMAlloc = svm_alloc;
  calls.clSVMFree = svm_free;
  calls.clEnqueueSVMFree = enqueue_svm_free;
  calls.clRetainMemObject = retain_object;
  calls.clReleaseMemObject = release_object;
  calls.clSetMemObjectDestructorCallback = set_destructor_callback;
}

} // namespace kcheck

#include "runtime/opencl/launches/kernels.h"

#include "runtime/common/model/plain_copy.h"
#include "runtime/opencl/intercept.h"
#include "runtime/opencl/launches/memory.h"
#include "runtime/opencl/session.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kcheck {
namespace {

cl_uint argument_count(cl_kernel handle) {
  return query<cl_uint>(driver.clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS);
}

const Kernel *find_kernel(const Manifest &manifest, const std::string &name) {
  const Kernel *found = manifest.find_kernel(name);
  return found != nullptr ? found : manifest.find_kernel(name_in_source(name));
}

TwinKernel create_twin_kernel(const ApplicationKernel &original, cl_device_id device,
                              const std::shared_ptr<Twin> &twin) {
  TwinKernel created{.device = device, .twin = twin, .failure = twin->failure};
  if (!twin->program)
    return created;
  const Kernel *kernel = find_kernel(twin->rewrite.manifest, original.name);
  OwnedKernel handle(driver.clCreateKernel(twin->program.get(), original.name.c_str(), nullptr));
  if (!handle || kernel == nullptr ||
      original.arguments.size() !=
          kernel->parameters.size() +
              (original.program->is_own_twin ? hidden_arguments(*kernel) : 0)) {
    created.failure = "the driver and Clang disagree about the kernel's signature";
    return created;
  }
  created.kernel = kernel;
  created.handle = std::move(handle);
  created.is_quick = twin->tuning != nullptr;
  return created;
}

void add_kernel(cl_kernel handle) {
  auto kernel = std::make_shared<ApplicationKernel>(handle);
  if (kernel->program)
    for (const auto &[device, twin] : kernel->program->twins())
      kernel->twins.push_back(create_twin_kernel(*kernel, device, twin));
  kernels().add(handle, std::move(kernel));
}

cl_kernel create_kernel(cl_program program, const char *name, cl_int *status) {
  cl_kernel handle = driver.clCreateKernel(program, name, status);
  if (handle != nullptr)
    add_kernel(handle);
  return handle;
}

cl_int create_kernels_in_program(cl_program program, cl_uint room, cl_kernel *handles,
                                 cl_uint *count_out) {
  cl_uint count = 0;
  const cl_int status = driver.clCreateKernelsInProgram(program, room, handles, &count);
  if (status != CL_SUCCESS)
    return status;
  if (count_out != nullptr)
    *count_out = count;
  if (handles != nullptr)
    std::for_each_n(handles, std::min(count, room), add_kernel);
  return status;
}

cl_kernel clone_kernel(cl_kernel original_handle, cl_int *status) {
  cl_kernel handle = driver.clCloneKernel(original_handle, status);
  const auto original = kernels().find(original_handle);
  if (handle == nullptr || !original)
    return handle;
  auto clone = std::make_shared<ApplicationKernel>(handle);
  const std::lock_guard lock(original->mutex);
  clone->arguments = original->arguments;
  clone->objects = original->objects;
  clone->obstacles = original->obstacles;
  clone->argument_settings = original->argument_settings;
  clone->exec_settings = original->exec_settings;
  clone->reaches_shared_memory = original->reaches_shared_memory;
  for (const TwinKernel &twin : original->twins)
    clone->twins.push_back(
        {twin.device, twin.twin,
         OwnedKernel(twin.handle ? driver.clCloneKernel(twin.handle.get(), nullptr) : nullptr),
         twin.kernel, twin.handle ? "the driver could not clone the checked kernel" : twin.failure,
         twin.is_quick});
  kernels().add(handle, std::move(clone));
  return handle;
}

cl_int retain_kernel(cl_kernel handle) {
  kernels().retain(handle);
  return driver.clRetainKernel(handle);
}

cl_int release_kernel(cl_kernel handle) {
  kernels().release(handle);
  return driver.clReleaseKernel(handle);
}

const Parameter *parameter_of(const ApplicationKernel &kernel, cl_uint index) {
  const TwinKernel *twin = kernel.described_twin();
  return twin != nullptr && index < twin->kernel->parameters.size()
             ? &twin->kernel->parameters[index]
             : nullptr;
}

cl_mem handle_given(size_t size, const void *value) {
  cl_mem handle = nullptr;
  if (value != nullptr && size == sizeof(void *))
    std::memcpy(static_cast<void *>(&handle), value, size);
  return handle;
}

ArgumentMemory memory_given(const Parameter *parameter, size_t size, const void *value) {
  if (parameter == nullptr)
    return {};
  if (parameter->kind != Parameter::Kind::Pointer) {
    static_assert(std::endian::native == std::endian::little);
    ArgumentMemory number;
    if (value != nullptr)
      std::memcpy(&number.bits, value, std::min(size, sizeof number.bits));
    if (parameter->kind == Parameter::Kind::Image)
      number.handle = handle_given(size, value);
    return number;
  }
  return parameter->space == Space::Local ? ArgumentMemory{.size = size}
                                          : memory_of(handle_given(size, value));
}

// Where the parameter's type is not known, a number may look like a handle. That does no harm.
std::shared_ptr<const ObjectArgument> object_given(const ApplicationKernel &kernel,
                                                   const Parameter *parameter, cl_mem handle) {
  const bool takes_object = parameter != nullptr && (parameter->kind == Parameter::Kind::Pointer ||
                                                     parameter->kind == Parameter::Kind::Image);
  if (handle == nullptr || (parameter != nullptr && !takes_object))
    return nullptr;
  return ObjectArgument::find(handle,
                              takes_object && kernel.selected && session().settings.checks.bounds);
}

// A call of clSetKernelArg or clSetKernelExecInfo, with a copy of its value.
KernelSetting repeatable(auto call, cl_uint which, size_t size, const void *value) {
  const auto *first = static_cast<const std::byte *>(value);
  return [=, copy = std::vector(first, first + (first != nullptr ? size : 0))](cl_kernel on) {
    return call(on, which, size, copy.empty() ? nullptr : copy.data());
  };
}

cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value) {
  const auto set = [&](cl_kernel on) { return driver.clSetKernelArg(on, index, size, value); };
  const auto kernel = kernels().find(handle);
  if (!kernel)
    return set(handle);
  const Parameter *parameter = parameter_of(*kernel, index);
  auto object = object_given(*kernel, parameter, handle_given(size, value));
  const auto reference = object && object->is_released() ? object->last_reference() : nullptr;
  if (object && object->is_released() && !reference) {
    // The driver would follow the handle into freed memory. No launch will need the argument.
    kernel->set_argument(
        index, ArgumentMemory(), [](cl_kernel) { return CL_SUCCESS; }, std::move(object));
    return CL_SUCCESS;
  }
  const cl_int status = set(handle);
  if (status == CL_SUCCESS)
    kernel->set_argument(index, memory_given(parameter, size, value),
                         repeatable(driver.clSetKernelArg, index, size, value), std::move(object));
  return status;
}

cl_int set_svm_argument(cl_kernel handle, cl_uint index, const void *pointer) {
  const auto set = [=](cl_kernel on) {
    return driver.clSetKernelArgSVMPointer(on, index, pointer);
  };
  const cl_int status = set(handle);
  if (const auto kernel = kernels().find(handle); kernel && status == CL_SUCCESS)
    kernel->set_argument(index, shared_memory_at(pointer), set);
  return status;
}

cl_int set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void *value) {
  const cl_int status = driver.clSetKernelExecInfo(handle, name, size, value);
  if (const auto kernel = kernels().find(handle); kernel && status == CL_SUCCESS) {
    const std::lock_guard lock(kernel->mutex);
    kernel->reaches_shared_memory = true;
    kernel->exec_settings[name] = repeatable(driver.clSetKernelExecInfo, name, size, value);
    for (const TwinKernel &twin : kernel->twins)
      if (twin.handle)
        driver.clSetKernelExecInfo(twin.handle.get(), name, size, value);
  }
  return status;
}

// Checks take registers, so on a GPU the twin may allow only smaller groups than the original.
cl_int get_work_group_info(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name,
                           size_t room, void *out, size_t *size_out) {
  const cl_int status = driver.clGetKernelWorkGroupInfo(handle, device, name, room, out, size_out);
  if (status != CL_SUCCESS || name != CL_KERNEL_WORK_GROUP_SIZE || out == nullptr)
    return status;
  const auto kernel = kernels().find(handle);
  const TwinKernel *twin = kernel && kernel->selected ? kernel->twin_on(device) : nullptr;
  if (twin != nullptr && twin->kernel != nullptr) {
    const std::lock_guard lock(kernel->mutex);
    auto &size = *static_cast<size_t *>(out);
    if (const auto allowed =
            query<size_t>(driver.clGetKernelWorkGroupInfo, twin->handle.get(), twin->device, name))
      size = std::min(size, allowed);
  }
  return status;
}

} // namespace

ApplicationKernel::ApplicationKernel(cl_kernel handle)
    : name(query_text(driver.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME)),
      selected(session().settings.selects_kernel(name_in_source(name))),
      program_handle(query<cl_program>(driver.clGetKernelInfo, handle, CL_KERNEL_PROGRAM)),
      program(programs().find(program_handle)), arguments(argument_count(handle)),
      objects(arguments.size()) {
  if (program)
    programs().retain(program_handle);
}

ApplicationKernel::~ApplicationKernel() {
  if (program)
    programs().release(program_handle);
}

const TwinKernel *ApplicationKernel::twin_on(cl_device_id device) const {
  if (device == nullptr)
    return twins.empty() ? nullptr : &twins.front();
  for (; device != nullptr;
       device = query<cl_device_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE))
    if (const auto twin = std::ranges::find(twins, device, &TwinKernel::device);
        twin != twins.end())
      return &*twin;
  return nullptr;
}

const TwinKernel *ApplicationKernel::described_twin() const {
  const auto twin = std::ranges::find_if(twins, &TwinKernel::kernel);
  return twin == twins.end() ? nullptr : &*twin;
}

void ApplicationKernel::set_argument(cl_uint index, const std::optional<ArgumentMemory> &memory,
                                     KernelSetting set,
                                     std::shared_ptr<const ObjectArgument> object) {
  const std::lock_guard lock(mutex);
  if (index < objects.size())
    objects[index].swap(object); // The old one lasts until the twins have done with it.
  obstacles.erase(index);
  if (const TwinKernel *described = described_twin();
      described != nullptr && described->twin->exhaustions)
    for (const Binding &binding : described->kernel->bindings)
      described->twin->exhaustions->at(binding.object) = 0;
  if (!memory)
    obstacles[index] = "an argument points into memory whose extent kcheck does not know";
  else if (index < arguments.size())
    arguments[index] = *memory;
  for (const TwinKernel &twin : twins)
    if (twin.handle && set(twin.handle.get()) != CL_SUCCESS)
      obstacles[index] = "the driver refused an argument for the checked kernel";
  argument_settings[index] = std::move(set);
}

void ApplicationKernel::tune(const TwinKernel &twin, std::uint64_t work_items) {
  cl_program tuned_program =
      twin.is_quick ? twin.twin->tuning->program_for(
                          twin.kernel - twin.twin->rewrite.manifest.kernels.data(), work_items)
                    : nullptr;
  if (tuned_program == nullptr)
    return;
  TwinKernel &changed = twins.at(&twin - twins.data());
  changed.is_quick = false;
  OwnedKernel tuned(driver.clCreateKernel(tuned_program, name.c_str(), nullptr));
  if (can_replace(twin, tuned.get()))
    changed.handle = std::move(tuned);
}

const TwinKernel *ApplicationKernel::variant_of(const TwinKernel &twin,
                                                const std::shared_ptr<Twin> &variant) {
  TwinKernel &form = variants_[variant.get()];
  if (!form.twin)
    form = {.device = twin.device,
            .twin = variant,
            .handle =
                OwnedKernel(driver.clCreateKernel(variant->program.get(), name.c_str(), nullptr)),
            .kernel = &variant->rewrite.manifest.kernels.at(0)};
  return can_replace(twin, form.handle.get()) ? &form : nullptr;
}

cl_kernel ApplicationKernel::without_checks(cl_kernel original, cl_device_id device) {
  const TwinKernel *twin = twin_on(device);
  if (twin == nullptr || !twin->twin->program || !twin->twin->has_variables)
    return original;
  OwnedKernel &copy = plain_copies_[twin->twin.get()];
  if (!copy)
    copy = OwnedKernel(driver.clCreateKernel(
        twin->twin->program.get(), plain_copy_name(name_in_source(name)).c_str(), nullptr));
  return copy && repeat_settings(copy.get()) ? copy.get() : original;
}

bool ApplicationKernel::repeat_settings(cl_kernel other) const {
  const auto repeat = [&](const auto &entry) { return entry.second(other) == CL_SUCCESS; };
  return std::ranges::all_of(argument_settings, repeat) &&
         std::ranges::all_of(exec_settings, repeat);
}

bool ApplicationKernel::can_replace(const TwinKernel &twin, cl_kernel other) const {
  const auto largest_group = [&](cl_kernel form) {
    return query<size_t>(driver.clGetKernelWorkGroupInfo, form, twin.device,
                         CL_KERNEL_WORK_GROUP_SIZE);
  };
  return other != nullptr && largest_group(other) >= largest_group(twin.handle.get()) &&
         repeat_settings(other);
}

HandleTable<cl_kernel, ApplicationKernel> &kernels() {
  return immortal<HandleTable<cl_kernel, ApplicationKernel>>();
}

void intercept_kernels(cl_icd_dispatch &layer) {
  layer.clCreateKernel = create_kernel;
  layer.clCreateKernelsInProgram = create_kernels_in_program;
  layer.clCloneKernel = clone_kernel;
  layer.clRetainKernel = retain_kernel;
  layer.clReleaseKernel = release_kernel;
  layer.clSetKernelArg = set_argument;
  layer.clSetKernelArgSVMPointer = set_svm_argument;
  layer.clSetKernelExecInfo = set_exec_info;
  layer.clGetKernelWorkGroupInfo = get_work_group_info;
}

} // namespace kcheck

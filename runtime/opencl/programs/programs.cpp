#include "runtime/opencl/programs/programs.h"

#include "runtime/opencl/immortal.h"
#include "runtime/opencl/intercept.h"
#include "runtime/opencl/launches/workspace.h"
#include "runtime/opencl/profile/accounts.h"
#include "runtime/opencl/programs/binaries.h"
#include "runtime/opencl/programs/provided_assert.h"
#include "runtime/opencl/programs/source_names.h"

namespace kcheck {
namespace {

std::uint64_t next_program_number() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

std::vector<cl_device_id> devices_of(cl_program handle) {
  return query_list<cl_device_id>(driver.clGetProgramInfo, handle, CL_PROGRAM_DEVICES);
}

cl_program add_uncheckable(cl_program handle, cl_context context, const char *obstacle) {
  if (handle == nullptr)
    return nullptr;
  const auto program = add_program(handle, context);
  for (cl_device_id device : devices_of(handle))
    program->set_build(device, {.recipe = {.obstacle = obstacle}});
  return handle;
}

cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                              const size_t *lengths, cl_int *status) {
  cl_program handle = driver.clCreateProgramWithSource(context, count, strings, lengths, status);
  if (handle != nullptr) {
    std::string text = query_text(driver.clGetProgramInfo, handle, CL_PROGRAM_SOURCE);
    add_program(handle, context)->source = {name_source(text, next_program_number()),
                                            std::move(text)};
  }
  return handle;
}

cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                              const size_t *lengths, const unsigned char **binaries,
                              cl_int *statuses, cl_int *status) {
  cl_program handle = driver.clCreateProgramWithBinary(context, count, devices, lengths, binaries,
                                                       statuses, status);
  if (handle == nullptr)
    return nullptr;
  const auto program = add_program(handle, context);
  program->came_as_binary = true;
  std::vector<std::uint64_t> numbers;
  for (cl_uint index = 0; index < count; ++index) {
    Recipe recipe = recall_binary({binaries[index], lengths[index]});
    for (std::size_t unit = 0; unit < recipe.units.size(); ++unit) {
      if (unit == numbers.size())
        numbers.push_back(next_program_number());
      SourceFile &source = recipe.units[unit].source;
      source.name = name_source(source.text, numbers[unit]);
    }
    program->set_build(devices[index], {.recipe = std::move(recipe)});
  }
  return handle;
}

cl_program create_with_il(cl_context context, const void *il, size_t length, cl_int *status) {
  return add_uncheckable(driver.clCreateProgramWithIL(context, il, length, status), context,
                         "the program came as SPIR-V, and kcheck needs its source");
}

cl_program create_with_built_in_kernels(cl_context context, cl_uint count,
                                        const cl_device_id *devices, const char *names,
                                        cl_int *status) {
  return add_uncheckable(
      driver.clCreateProgramWithBuiltInKernels(context, count, devices, names, status), context,
      "the kernel is built into the device");
}

cl_int retain_program(cl_program handle) {
  programs().retain(handle);
  return driver.clRetainProgram(handle);
}

cl_int release_program(cl_program handle) {
  programs().release(handle);
  return driver.clReleaseProgram(handle);
}

void remember_binaries(cl_program handle, const unsigned char *const *binaries) {
  const auto program = programs().find(handle);
  if (!program)
    return;
  const auto builds = program->builds();
  const auto devices = devices_of(handle);
  const auto sizes = query_list<size_t>(driver.clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES);
  for (std::size_t index = 0; index < std::min(devices.size(), sizes.size()); ++index)
    if (const auto build = builds.find(devices[index]);
        build != builds.end() && binaries[index] != nullptr)
      remember_binary({binaries[index], sizes[index]}, build->second);
}

cl_int get_program_info(cl_program handle, cl_program_info name, size_t room, void *out,
                        size_t *size_out) {
  const cl_int status = driver.clGetProgramInfo(handle, name, room, out, size_out);
  if (status == CL_SUCCESS && name == CL_PROGRAM_BINARIES && out != nullptr)
    remember_binaries(handle, static_cast<const unsigned char *const *>(out));
  return status;
}

} // namespace

std::map<cl_device_id, Build> Program::builds() const {
  const std::lock_guard lock(mutex_);
  return builds_;
}

std::map<cl_device_id, std::shared_ptr<Twin>> Program::twins() const {
  const std::lock_guard lock(mutex_);
  std::map<cl_device_id, std::shared_ptr<Twin>> twins;
  for (const auto &[device, build] : builds_)
    if (build.twin)
      twins.emplace(device, build.twin);
  return twins;
}

void Program::set_build(cl_device_id device, Build build) {
  if (build.twin)
    open_account(build.twin);
  const std::lock_guard lock(mutex_);
  std::swap(builds_[device], build);
}

HandleTable<cl_program, Program> &programs() {
  return immortal<HandleTable<cl_program, Program>>();
}

std::shared_ptr<Program> add_program(cl_program handle, cl_context context) {
  auto program = std::make_shared<Program>();
  program->workspaces = WorkspacePool::of(context);
  programs().add(handle, program);
  return program;
}

std::string name_in_source(std::string_view name_in_driver) {
  constexpr std::string_view prefix = "_cl_";
  return std::string(name_in_driver.substr(name_in_driver.starts_with(prefix) ? prefix.size() : 0));
}

void intercept_programs(cl_icd_dispatch &layer) {
  layer.clCreateProgramWithSource = create_with_source;
  layer.clCreateProgramWithBinary = create_with_binary;
  layer.clCreateProgramWithIL = create_with_il;
  layer.clCreateProgramWithBuiltInKernels = create_with_built_in_kernels;
  layer.clRetainProgram = retain_program;
  layer.clReleaseProgram = release_program;
  layer.clGetProgramInfo = get_program_info;
  layer.clGetProgramBuildInfo = get_build_info_as_given;
}

} // namespace kcheck

#include "runtime/opencl/calls/intercept.h"
#include "runtime/opencl/programs/binaries.h"
#include "runtime/opencl/programs/provided_assert.h"
#include "runtime/opencl/programs/source_names.h"
#include "runtime/opencl/stored/options.h"

#include <fmt/core.h>

#include <cstring>

namespace kcheck {
namespace {

cl_program add_uncheckable(cl_program handle, cl_context context, const char *reason_unchecked) {
  if (handle == nullptr)
    return nullptr;
  const auto program = add_program(handle, context);
  for (cl_device_id device : devices_of(handle))
    program->set_build(device, {.inputs = {.reason_unchecked = reason_unchecked}});
  return handle;
}

// The driver gets the originals of sources that `kcheck instrument` wrote. None for any other.
std::optional<std::string> original_text(cl_uint count, const char **strings,
                                         const size_t *lengths) {
  std::string text;
  for (cl_uint index = 0; strings != nullptr && index < count; ++index) {
    if (strings[index] == nullptr)
      return std::nullopt;
    const bool has_length = lengths != nullptr && lengths[index] != 0;
    text.append(strings[index], strnlen(strings[index], has_length ? lengths[index] : SIZE_MAX));
  }
  try {
    return has_instrumented_source(text) ? std::optional(with_originals(text)) : std::nullopt;
  } catch (const std::runtime_error &error) {
    return fmt::format("#error \"kcheck: {}\"\n", error.what());
  }
}

cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                              const size_t *lengths, cl_int *status) {
  const std::optional<std::string> original = original_text(count, strings, lengths);
  const char *whole = original ? original->c_str() : nullptr;
  cl_program handle =
      original ? driver.clCreateProgramWithSource(context, 1, &whole, nullptr, status)
               : driver.clCreateProgramWithSource(context, count, strings, lengths, status);
  if (handle != nullptr) {
    std::string text = query_text(driver.clGetProgramInfo, handle, CL_PROGRAM_SOURCE);
    add_program(handle, context)->source = {name_source(text, ++layer().last_program_number),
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
    BuildInputs inputs = recall_binary({binaries[index], lengths[index]});
    for (std::size_t unit = 0; unit < inputs.units.size(); ++unit) {
      if (unit == numbers.size())
        numbers.push_back(++layer().last_program_number);
      SourceFile &source = inputs.units[unit].source;
      source.name = name_source(source.text, numbers[unit]);
    }
    program->set_build(devices[index], {.inputs = std::move(inputs)});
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
  layer().programs.retain(handle);
  return driver.clRetainProgram(handle);
}

cl_int release_program(cl_program handle) {
  layer().programs.release(handle);
  return driver.clReleaseProgram(handle);
}

void remember_binaries(cl_program handle, const unsigned char *const *binaries) {
  const auto program = layer().programs.find(handle);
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

std::shared_ptr<Program> add_program(cl_program handle, cl_context context) {
  auto program = std::make_shared<Program>();
  program->workspaces = session().workspaces_of(opaque(context));
  layer().programs.add(handle, program);
  return program;
}

void intercept_programs(cl_icd_dispatch &calls) {
  calls.clCreateProgramWithSource = create_with_source;
  calls.clCreateProgramWithBinary = create_with_binary;
  calls.clCreateProgramWithIL = create_with_il;
  calls.clCreateProgramWithBuiltInKernels = create_with_built_in_kernels;
  calls.clRetainProgram = retain_program;
  calls.clReleaseProgram = release_program;
  calls.clGetProgramInfo = get_program_info;
  calls.clGetProgramBuildInfo = get_build_info_as_given;
}

} // namespace kcheck

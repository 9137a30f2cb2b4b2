#include "runtime/opencl/programs/provided_assert.h"

#include "runtime/opencl/programs/compiler.h"

#include <algorithm>

namespace kcheck {
namespace {

constexpr std::string_view added_option = " -Dassert(kcheck_condition)=((void)0)";

bool failed_for_assert(cl_program handle, cl_int status) {
  const auto log_names_assert = [&](cl_device_id device) {
    return query_text(driver.clGetProgramBuildInfo, handle, device, CL_PROGRAM_BUILD_LOG)
               .find("'assert'") != std::string::npos;
  };
  return (status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE) &&
         std::ranges::any_of(devices_of(handle), log_names_assert);
}

// Intel's driver never builds a program again once it has failed, so a copy is tried first.
bool copy_fails_for_assert(cl_program handle, const std::string &source, const char *options,
                           const BuildCall &build) {
  if (source.find("assert(") == std::string::npos && source.find("assert (") == std::string::npos)
    return false;
  try {
    const Owned<api::Program> copy = create_program(
        query<cl_context>(driver.clGetProgramInfo, handle, CL_PROGRAM_CONTEXT), source);
    return failed_for_assert(cl(copy), build(cl(copy), options));
  } catch (const DriverError &) {
    return false;
  }
}

} // namespace

cl_int build_providing_assert(cl_program handle, const Program &program, const char *options,
                              const BuildCall &build) {
  if (!program.source || !copy_fails_for_assert(handle, program.source->text, options, build))
    if (const cl_int status = build(handle, options); !failed_for_assert(handle, status))
      return status;
  return build(handle, std::string(options != nullptr ? options : "").append(added_option).c_str());
}

cl_int get_build_info_as_given(cl_program handle, cl_device_id device, cl_program_build_info name,
                               size_t room, void *out, size_t *size_out) {
  if (name == CL_PROGRAM_BUILD_OPTIONS) {
    std::string options = query_text(driver.clGetProgramBuildInfo, handle, device, name);
    if (const auto added = options.find(added_option); added != std::string::npos) {
      options.resize(added);
      return answer_query(options.c_str(), options.size() + 1, room, out, size_out);
    }
  }
  return driver.clGetProgramBuildInfo(handle, device, name, room, out, size_out);
}

} // namespace kcheck

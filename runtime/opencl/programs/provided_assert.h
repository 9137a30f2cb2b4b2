// kcheck provides assert(), so a source that uses it must build even though drivers lack it. The
// original program gets an option that defines it away.
#pragma once

#include "runtime/opencl/programs/program.h"

#include <functional>

namespace kcheck {

// The application's call to clBuildProgram or clCompileProgram, for any program and options.
using BuildCall = std::function<cl_int(cl_program, const char *)>;

cl_int build_providing_assert(cl_program handle, const Program &program, const char *options,
                              const BuildCall &build);

// clGetProgramBuildInfo, without the added option.
cl_int get_build_info_as_given(cl_program handle, cl_device_id device, cl_program_build_info name,
                               size_t room, void *out, size_t *size_out);

} // namespace kcheck

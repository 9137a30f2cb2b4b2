#include "runtime/opencl/programs/compiler.h"

#include "runtime/common/support/strings.h"
#include "runtime/opencl/layer.h"

namespace kcheck {
namespace {

void require_built(cl_int status, const char *call, cl_program program, cl_device_id device) {
  if (status != CL_SUCCESS && program != nullptr) {
    const std::string log =
        query_text(driver.clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
    if (!trim(log).empty())
      throw BuildError(log);
  }
  require(status, call);
}

std::string without_warnings(const std::string &options) {
  return std::string(trim(options + " -w"));
}

Owned<api::Program> build_as_given(const Compiler &compiler, const Compiler::Input &input) {
  Owned<api::Program> program = create_program(compiler.context, input.source);
  const cl_int status = driver.clBuildProgram(
      cl(program), 1, &compiler.device, without_warnings(input.options).c_str(), nullptr, nullptr);
  require_built(status, "clBuildProgram", cl(program), compiler.device);
  return program;
}

bool tells_of_wrong_assumption(std::string_view log) {
  return log.find("kcheck rewrote this source for a device where") != std::string_view::npos;
}

} // namespace

Owned<api::Program> create_program(cl_context context, std::string_view source) {
  const char *text = source.empty() ? "\n" : source.data();
  const std::size_t length = source.size();
  return create("clCreateProgramWithSource", driver.clCreateProgramWithSource, context, 1, &text,
                &length);
}

Owned<api::Program> Compiler::build(const Input &input) const {
  if (const BuiltinHeader *header = layer().backend.quirks_of(device).parses_whole_header
                                        ? layer().pocl_headers.find(platform_of(device))
                                        : nullptr) {
    try {
      return build_as_given(*this, {header->excerpt_for(input.source).append(input.source),
                                    std::string(BuiltinHeader::option) + ' ' + input.options});
    } catch (const BuildError &error) {
      if (tells_of_wrong_assumption(error.what()))
        throw;
    }
  }
  return build_as_given(*this, input);
}

Owned<api::Program> Compiler::link(std::span<const Input> inputs,
                                   const std::string &options) const {
  std::vector<Owned<api::Program>> owned;
  std::vector<cl_program> objects;
  for (const Input &input : inputs) {
    objects.push_back(cl(owned.emplace_back(create_program(context, input.source))));
    const cl_int status =
        driver.clCompileProgram(objects.back(), 1, &device, without_warnings(input.options).c_str(),
                                0, nullptr, nullptr, nullptr, nullptr);
    require_built(status, "clCompileProgram", objects.back(), device);
  }
  cl_int status = CL_SUCCESS;
  Owned<api::Program> program =
      own(driver.clLinkProgram(context, 1, &device, options.c_str(), objects.size(), objects.data(),
                               nullptr, nullptr, &status));
  require_built(status, "clLinkProgram", cl(program), device);
  return program;
}

} // namespace kcheck

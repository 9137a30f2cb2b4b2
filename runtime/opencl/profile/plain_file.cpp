#include "runtime/opencl/profile/plain_file.h"

#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "runtime/opencl/immortal.h"
#include "runtime/opencl/programs/compiler.h"

#include <map>

namespace kcheck {
namespace {

struct PlainFile {
  OwnedProgram program;
  std::string failure = "its includes cannot be written out";
};

// Only the host of a file comes here, on one thread.
PlainFile &plain_file_of(const Twin &twin) {
  return immortal<std::map<const Twin *, PlainFile>>()[&twin];
}

// The source may use kcheck's assert(), or have a function of that name.
OwnedProgram build(const Compiler &compiler, const std::string &text, const std::string &options) {
  if (!has_name(text, "assert"))
    return compiler.build({text, options});
  try {
    return compiler.build({"#define assert(condition) ((void)(condition))\n" + text, options});
  } catch (const BuildError &) {
    return compiler.build({text, options});
  }
}

} // namespace

void build_plain_file(const Twin &twin, cl_context context, cl_device_id device,
                      const SourceUnit &unit) {
  std::string options;
  for (const std::string &option : unit.options)
    options += option + ' ';
  try {
    plain_file_of(twin) = {build({context, device}, unit.source.text, options)};
  } catch (const std::runtime_error &error) {
    plain_file_of(twin) = {.failure = std::string(first_lines(trim(error.what()), 1))};
  }
}

OwnedKernel create_plain_kernel(const Twin &twin, const std::string &name) {
  const PlainFile &file = plain_file_of(twin);
  if (!file.program)
    throw std::runtime_error("the driver does not build the file as it is: " + file.failure);
  cl_int status = CL_SUCCESS;
  OwnedKernel kernel(driver.clCreateKernel(file.program.get(), name.c_str(), &status));
  require(status, "loading the kernel without checks");
  return kernel;
}

} // namespace kcheck

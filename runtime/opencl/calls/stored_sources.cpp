// The driver gets the originals of sources that `kcheck instrument` wrote.
#include "runtime/opencl/calls/intercept.h"
#include "runtime/opencl/rewriting/build_options.h"
#include "runtime/opencl/stored/instrumented_source.h"
#include "runtime/opencl/stored/options.h"

#include <fmt/core.h>

#include <cstring>

namespace kcheck {
namespace {

// The rest of the layer, which sees only what these functions pass on.
cl_icd_dispatch inner{};

cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                              const size_t *lengths, cl_int *status) {
  std::string text;
  for (cl_uint index = 0; strings != nullptr && index < count; ++index) {
    if (strings[index] == nullptr)
      return inner.clCreateProgramWithSource(context, count, strings, lengths, status);
    const bool has_length = lengths != nullptr && lengths[index] != 0;
    text.append(strings[index], strnlen(strings[index], has_length ? lengths[index] : SIZE_MAX));
  }
  if (!has_instrumented_source(text))
    return inner.clCreateProgramWithSource(context, count, strings, lengths, status);
  try {
    text = with_originals(text);
  } catch (const std::runtime_error &error) {
    text = fmt::format("#error \"kcheck: {}\"\n", error.what());
  }
  const char *whole = text.c_str();
  return inner.clCreateProgramWithSource(context, 1, &whole, nullptr, status);
}

// Calls `build` with the application's options, and the recorded ones that it did not give.
cl_int with_recorded_options(cl_program handle, const char *options, const auto &build) {
  const auto program = layer().programs.find(handle);
  if (!program || !program->source)
    return build(options);
  const std::string given = options != nullptr ? options : "";
  std::string all = given;
  for (const InstrumentedPart &part : read_instrumented(program->source->text))
    for (const std::string &option :
         options_missing(split_build_options(all), part.contents.options))
      all += ' ' + option;
  return build(all == given ? options : all.c_str());
}

using Notify = void(CL_CALLBACK *)(cl_program, void *);

cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *list,
                     const char *options, Notify notify, void *data) {
  return with_recorded_options(handle, options, [&](const char *all) {
    return inner.clBuildProgram(handle, count, list, all, notify, data);
  });
}

cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id *list,
                       const char *options, cl_uint header_count, const cl_program *headers,
                       const char **names, Notify notify, void *data) {
  return with_recorded_options(handle, options, [&](const char *all) {
    return inner.clCompileProgram(handle, count, list, all, header_count, headers, names, notify,
                                  data);
  });
}

} // namespace

void intercept_stored_sources(cl_icd_dispatch &calls) {
  inner = calls;
  calls.clCreateProgramWithSource = create_with_source;
  calls.clBuildProgram = build_program;
  calls.clCompileProgram = compile_program;
}

} // namespace kcheck

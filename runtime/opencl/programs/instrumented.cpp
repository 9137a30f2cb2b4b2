#include "runtime/opencl/programs/instrumented.h"

#include "runtime/common/support/installation.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "runtime/opencl/intercept.h"
#include "runtime/opencl/programs/programs.h"
#include "runtime/opencl/rewriting/build_options.h"
#include "runtime/opencl/session.h"
#include "runtime/opencl/stored/options.h"

#include <fmt/core.h>

#include <algorithm>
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
  const auto program = programs().find(handle);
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

// Text that follows cannot change what came before. PyOpenCL appends a variable.
std::string misfit_of(const InstrumentedPart &part, const SourceUnit &unit, cl_device_id device) {
  const auto bits = query<cl_uint>(driver.clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS);
  if (part.contents.rewrite.empty())
    return "another version of kcheck instrumented the source; instrument it again";
  if (!trim(without_comments(without_byte_order_mark(part.before))).empty() ||
      mentions_a_kernel(part.after))
    return "the application adds code to the instrumented source; instrument all of it as one";
  if (const auto option = option_that_differs(unit.options, part.contents))
    return fmt::format("the application builds with {}, and the source was not instrumented with "
                       "that; give it to 'kcheck instrument'",
                       *option);
  if (bits != part.contents.address_bits)
    return fmt::format("the source was instrumented for {}-bit addresses, and the device has {}; "
                       "instrument it with --device",
                       part.contents.address_bits, bits);
  return {};
}

bool names_another_language(BuildOptions given, BuildOptions recorded) {
  return std::ranges::any_of(given, [&](const std::string &option) {
    return option.starts_with("-cl-std=") && std::ranges::count(recorded, option) == 0;
  });
}

bool holds_instrumented(const SourceUnit &unit) {
  return has_instrumented_source(unit.source.text);
}

} // namespace

bool is_instrumented(const Recipe &recipe) {
  return std::ranges::any_of(recipe.units, holds_instrumented);
}

std::optional<StoredTwin> find_stored_twin(const Recipe &recipe, cl_device_id device,
                                           bool driver_cuts_loops) {
  const auto unit = std::ranges::find_if(recipe.units, holds_instrumented);
  if (unit == recipe.units.end())
    return std::nullopt;
  const InstrumentedPart part = read_instrumented(unit->source.text).front();
  const Checks &recorded = part.contents.checks;
  const Checks &asked = session().settings.checks;
  const bool obeys_variable = has_rewriter() && std::getenv("KCHECK_CHECKS") != nullptr;
  StoredTwin stored{.checks = obeys_variable ? asked : recorded,
                    .misfit = recipe.units.size() > 1
                                  ? "the application links the instrumented source with others"
                                  : misfit_of(part, *unit, device)};
  // The stored form would do, and a new one does better.
  const bool is_second_best =
      has_rewriter() &&
      (!part.contents.is_current || driver_cuts_loops ||
       session().settings.insight.needs_every_launch() || session().settings.insight.maps_faults ||
       stored.checks.names() != recorded.names() ||
       names_another_language(unit->options, part.contents.options));
  if (stored.misfit.empty() && !is_second_best)
    stored.rewrite = decode_result(part.contents.rewrite);
  session().reporter.record(checks_left_out(stored.checks));
  return stored;
}

bool has_rewriter() {
  std::error_code unreadable;
  return std::filesystem::exists(rewriter_path(), unreadable);
}

std::string explain_lack_of_rewriter(const std::optional<StoredTwin> &stored,
                                     const std::string &failure) {
  if (!stored)
    return fmt::format("the source is not instrumented, and there is no '{}' to do it now",
                       rewriter_path().native());
  constexpr std::string_view assumption = "for a device where";
  if (const std::size_t at = failure.find(assumption); at != std::string::npos)
    return fmt::format("the source was instrumented {}, and this one differs; instrument it with "
                       "--device",
                       failure.substr(at));
  return stored->misfit.empty() ? failure : stored->misfit;
}

void intercept_instrumented(cl_icd_dispatch &layer) {
  inner = layer;
  layer.clCreateProgramWithSource = create_with_source;
  layer.clBuildProgram = build_program;
  layer.clCompileProgram = compile_program;
}

} // namespace kcheck

#include "runtime/opencl/programs/stored_form.h"

#include "runtime/common/support/installation.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "runtime/opencl/layer.h"
#include "runtime/opencl/rewriting/build_options.h"
#include "runtime/opencl/stored/options.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck {
namespace {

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

bool is_instrumented(const BuildInputs &inputs) {
  return std::ranges::any_of(inputs.units, holds_instrumented);
}

std::optional<StoredForm> find_stored_form(const BuildInputs &inputs, cl_device_id device) {
  const auto unit = std::ranges::find_if(inputs.units, holds_instrumented);
  if (unit == inputs.units.end())
    return std::nullopt;
  const InstrumentedPart part = read_instrumented(unit->source.text).front();
  const Checks &recorded = part.contents.checks;
  const Checks &asked = session().settings.checks;
  const bool obeys_variable = has_rewriter() && std::getenv("KCHECK_CHECKS") != nullptr;
  StoredForm stored{.checks = obeys_variable ? asked : recorded,
                    .misfit = inputs.units.size() > 1
                                  ? "the application links the instrumented source with others"
                                  : misfit_of(part, *unit, device)};
  // The stored form would do, and a new one does better.
  const bool is_second_best =
      has_rewriter() &&
      (!part.contents.is_current ||
       layer().backend.quirks_of(device).compiler != CompilerQuirks() ||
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

std::string explain_lack_of_rewriter(const std::optional<StoredForm> &stored,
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

} // namespace kcheck

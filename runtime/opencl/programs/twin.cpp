#include "runtime/opencl/programs/twin.h"

#include "runtime/common/settings/watches.h"
#include "runtime/common/support/digest.h"
#include "runtime/common/support/strings.h"
#include "runtime/opencl/programs/device_macros.h"
#include "runtime/opencl/programs/instrumented.h"
#include "runtime/opencl/programs/source_names.h"
#include "runtime/opencl/rewriting/build_options.h"
#include "runtime/opencl/rewriting/probe.h"
#include "runtime/opencl/rewriting/rewriter.h"
#include "runtime/opencl/session.h"

#include <algorithm>

namespace kcheck {
namespace {

using Outcome = RewriteResult::Outcome;

// Each round settles one more level of nested conditionals.
constexpr int most_rounds = 32;

bool cuts_loops(cl_device_id device) {
  return query_text(driver.clGetDeviceInfo, device, CL_DEVICE_NAME).starts_with("llvmpipe");
}

std::string first_error(std::string_view log) {
  for (const std::string_view line : split(log, "\r\n"))
    if (line.find("error") != std::string_view::npos)
      return std::string(trim(line));
  return std::string(first_lines(log, 3));
}

// Unrolling copies every check in a loop. The device library, which comes first, keeps its hints.
std::string quick_to_build(std::string source) {
  constexpr std::string_view hint = "\n#pragma unroll";
  const auto users_part = source.find("\n#line ", source.rfind("\n#line 1 \"kcheck/") + 1);
  for (auto at = source.find(hint, users_part); at != std::string::npos; at = source.find(hint, at))
    source.replace(at + 1, 2, "//");
  return "#define KC_BUILD_QUICKLY\n" + source;
}

OwnedProgram build_checked(const Compiler &compiler, const Recipe &recipe,
                           std::vector<std::string> sources, Form form) {
  std::vector<Compiler::Input> inputs;
  inputs.reserve(recipe.units.size());
  for (std::size_t index = 0; index < recipe.units.size(); ++index) {
    std::string &source = sources.at(index);
    if (form == Form::Quick)
      source = quick_to_build(std::move(source));
    inputs.push_back({source, code_generation_options(recipe.units[index].options)});
  }
  return inputs.size() == 1 && recipe.link_options.empty()
             ? compiler.build(inputs.front())
             : compiler.link(inputs, recipe.link_options);
}

bool has_variables(const Manifest &manifest) {
  return std::ranges::any_of(manifest.objects, [](const Object &object) {
    return object.space == Space::Global && !object.is_argument;
  });
}

void build_program(Twin &twin, const Compiler &compiler, const Recipe &recipe, Form form) {
  // Program-scope variables would not follow a kernel to another form.
  if (has_variables(twin.rewrite.manifest))
    form = Form::Tuned;
  twin.program = build_checked(compiler, recipe, twin.rewrite.checked_sources, form);
  if (form == Form::Quick)
    twin.tuning =
        std::make_unique<Tuning>(twin.rewrite.manifest.kernels.size(), [&twin, compiler, recipe] {
          return build_checked(compiler, recipe, twin.rewrite.checked_sources, Form::Tuned);
        });
}

// Gives the twin either its program or its failure.
void try_to_build(Twin &twin, const Compiler &compiler, const Recipe &recipe, Form form) {
  if (twin.rewrite.outcome == Outcome::DoesNotCompile) {
    twin.failure = "Clang does not accept the source: " + first_error(twin.rewrite.message);
  } else if (twin.rewrite.outcome == Outcome::Unsupported) {
    twin.failure = trim(twin.rewrite.message);
  } else if (recipe.included_digest && recipe.included_digest != digest_of_includes(twin.rewrite)) {
    twin.failure = "the program came as a binary, and a file that its source includes has changed";
  } else {
    try {
      build_program(twin, compiler, recipe, form);
      twin.failure.clear();
    } catch (const BuildError &error) {
      twin.failure = "the driver does not accept the checked source: " + first_error(error.what());
    }
  }
}

// The rewriter does not see a program's number, so that its result can be cached.
Insight insight_into(const Recipe &recipe) {
  Insight insight = session().settings.insight;
  for (Watch &watch : insight.watches)
    if (is_numbered_program(watch.file) && watch.file == recipe.units.at(0).source.name)
      watch.file.clear();
  return insight;
}

class Rewriting {
public:
  Rewriting(const Compiler &compiler, const Recipe &recipe, const Checks &checks)
      : compiler_(compiler), recipe_(recipe),
        macros_(compiler, code_generation_options(recipe.units.at(0).options)),
        request_{.units = recipe.units,
                 .checks = checks,
                 .address_bits = query<cl_uint>(driver.clGetDeviceInfo, compiler.device,
                                                CL_DEVICE_ADDRESS_BITS),
                 .device_macros = macros_.base(),
                 .quirks = cuts_loops(compiler.device) ? CompilerQuirks{true, true, true}
                                                       : CompilerQuirks{},
                 .insight = insight_into(recipe)},
        names_(request_.units), first_(start_rewriter(request_, session().cache)) {}

  // The checked source verifies what the rewriter assumed about the device, so the device is asked
  // only after a failure.
  void finish(Twin &twin, Form form) {
    const auto correct_request = [&] {
      return merge_macros(request_.device_macros,
                          contradictions(twin.rewrite.assumptions, macros_.known()));
    };
    for (int round = 0; round < most_rounds; ++round) {
      twin.rewrite = round == 0 ? first_.get() : run_rewriter(request_, session().cache);
      names_.restore(twin.rewrite);
      if (correct_request())
        continue;
      try_to_build(twin, compiler_, recipe_, form);
      if (twin.program)
        return;
      names_.restore(twin.failure);
      macros_.ask(twin.rewrite.assumptions);
      if (!correct_request())
        return;
    }
    twin.failure = "the source's conditionals on the device's macros are nested too deeply";
  }

  // After finish(), which has settled the device's macros.
  [[nodiscard]] std::shared_ptr<Twin> variant(const Twin &plain, const Proven &proven) const try {
    RewriteRequest request = request_;
    request.proven = proven;
    auto twin = std::make_shared<Twin>();
    twin->rewrite = run_rewriter(request, session().cache);
    names_.restore(twin->rewrite);
    if (digest_of_includes(twin->rewrite) == digest_of_includes(plain.rewrite))
      try_to_build(*twin, compiler_, recipe_, Form::Tuned);
    twin->limits = plain.limits;
    twin->exhaustions = plain.exhaustions;
    twin->launched = std::vector<std::atomic<bool>>(1);
    return twin->program ? twin : nullptr;
  } catch (const std::exception &) {
    return nullptr; // The plain twin makes the same checks.
  }

private:
  Compiler compiler_;
  Recipe recipe_;
  DeviceMacros macros_;
  RewriteRequest request_;
  StandInNames names_;
  std::future<RewriteResult> first_;
};

// An instrumented source is rewritten again only where its stored form does not fit. Returns null
// where it is not.
std::shared_ptr<Rewriting> build_stored(Twin &twin, const Compiler &compiler, const Recipe &recipe,
                                        Form form) {
  const auto stored = find_stored_twin(recipe, compiler.device, cuts_loops(compiler.device));
  if (stored && stored->rewrite) {
    twin.rewrite = *stored->rewrite;
    try_to_build(twin, compiler, recipe, form);
  }
  if (!twin.program && has_rewriter()) {
    auto rewriting = std::make_shared<Rewriting>(compiler, recipe, stored.value().checks);
    rewriting->finish(twin, form);
    return rewriting;
  }
  if (!twin.program)
    twin.failure = explain_lack_of_rewriter(stored, twin.failure);
  return nullptr;
}

void noting_failure(Twin &twin, const auto &step) {
  try {
    step();
  } catch (const BuildError &error) {
    if (twin.failure.empty())
      twin.failure = "the driver does not accept kcheck's probe: " + first_error(error.what());
  } catch (const std::exception &error) {
    twin.failure = error.what();
  }
}

LaunchLimits limits_on(cl_device_id device) {
  const Settings &settings = session().settings;
  const auto type = query<cl_device_type>(driver.clGetDeviceInfo, device, CL_DEVICE_TYPE);
  const std::uint64_t groups_per_unit = (type & CL_DEVICE_TYPE_CPU) != 0 ? 2 : 64;
  const auto allocation =
      query<cl_ulong>(driver.clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  const auto memory = query<cl_ulong>(driver.clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE);
  return {.loop_cap = settings.loop_cap,
          .print_bytes = settings.print_bytes,
          .printing_item = settings.item,
          .shadow_bytes = std::min(memory / 2, KC_SHADOW_PARTS * allocation),
          .allocation_bytes = allocation,
          .resident_groups = groups_per_unit * query<cl_uint>(driver.clGetDeviceInfo, device,
                                                              CL_DEVICE_MAX_COMPUTE_UNITS),
          .driver_cuts_loops = cuts_loops(device),
          .counts_points = settings.insight.purpose == Purpose::Profile};
}

} // namespace

PendingTwin start_twin(cl_context context, cl_device_id device, const Recipe &recipe) {
  auto twin = std::make_shared<Twin>();
  twin->failure = recipe.obstacle;
  std::shared_ptr<Rewriting> rewriting;
  const Compiler compiler{context, device};
  const auto stored = recipe.obstacle.empty() && (is_instrumented(recipe) || !has_rewriter())
                          ? std::optional(recipe)
                          : std::nullopt;
  if (recipe.obstacle.empty() && !stored)
    noting_failure(*twin, [&] {
      rewriting = std::make_shared<Rewriting>(compiler, recipe, session().settings.checks);
    });
  return [twin, rewriting, stored, compiler, device](Form form) mutable {
    if (stored)
      noting_failure(*twin, [&] { rewriting = build_stored(*twin, compiler, *stored, form); });
    else if (rewriting)
      noting_failure(*twin, [&] { rewriting->finish(*twin, form); });
    noting_failure(*twin, [&] {
      note_watches(session().settings.journal_dir, twin->rewrite.manifest.watches);
    });
    const Manifest &manifest = twin->rewrite.manifest;
    twin->limits = limits_on(device);
    twin->has_variables = has_variables(manifest);
    twin->exhaustions =
        std::make_shared<std::vector<std::atomic<unsigned>>>(manifest.objects.size());
    // A variant records its steps as well as the twin does.
    const Insight &insight = session().settings.insight;
    const bool only_records = insight.purpose == Purpose::Debug &&
                              std::ranges::all_of(insight.watches, [](const Watch &watch) {
                                return watch.expression.empty();
                              });
    if (twin->program && !twin->has_variables && (only_records || !insight.needs_every_launch()))
      twin->variants = std::make_unique<Variants>(
          twin->rewrite, [rewriting, &plain = *twin](const Proven &proven) {
            // A proof numbers the sites of the stored form, which a new rewrite may not share.
            return rewriting ? rewriting->variant(plain, proven) : nullptr;
          });
    twin->launched = std::vector<std::atomic<bool>>(manifest.kernels.size());
    return twin;
  };
}

std::shared_ptr<Twin> build_twin(cl_context context, cl_device_id device, const Recipe &recipe) {
  return start_twin(context, device, recipe)(Form::Tuned);
}

std::string digest_of_includes(const RewriteResult &rewrite) {
  std::string all;
  for (const SourceFile &file : rewrite.included)
    all += digest({file.text});
  return digest({all});
}

} // namespace kcheck

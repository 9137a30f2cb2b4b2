#include "runtime/opencl/file_host.h"

#include "runtime/opencl/intercept.h"
#include "runtime/opencl/launches/watchdog.h"
#include "runtime/opencl/profile/plain_file.h"
#include "runtime/opencl/programs/programs.h"
#include "runtime/opencl/progress.h"
#include "runtime/opencl/session.h"

namespace kcheck {
namespace {

BuiltFile build_file(cl_context context, cl_device_id device, const SourceUnit &unit,
                     const std::optional<SourceUnit> &plain) {
  const Progress progress("building " + unit.source.name);
  const Recipe recipe{.units = {unit}};
  const std::shared_ptr<Twin> twin = build_twin(context, device, recipe);
  BuiltFile built{.program = twin->program.get(), .rewrite = twin->rewrite};
  if (built.program == nullptr) {
    const bool refused = built.rewrite.outcome == RewriteResult::Outcome::DoesNotCompile;
    built.failure = refused ? built.rewrite.message : twin->failure;
    return built;
  }
  if (plain)
    build_plain_file(*twin, context, device, *plain);
  driver.clRetainProgram(built.program);
  const std::shared_ptr<Program> program = add_program(built.program, context);
  program->is_own_twin = true;
  program->set_build(device, {.recipe = recipe, .twin = twin});
  session().reporter.record(Programs{});
  return built;
}

cl_int get_context_info(cl_context context, cl_context_info name, size_t room, void *out,
                        size_t *size_out) {
  const auto answer = [&](auto value) {
    return answer_query(static_cast<const void *>(&value), sizeof value, room, out, size_out);
  };
  switch (name) {
  case build_file_query:
    return answer(BuildFile{build_file});
  case has_started_query:
    return answer(any_launch_has_started());
  case can_stop_query:
    return answer(can_stop_kernels(
        context, query<cl_device_id>(driver.clGetContextInfo, context, CL_CONTEXT_DEVICES)));
  default:
    return driver.clGetContextInfo(context, name, room, out, size_out);
  }
}

} // namespace

void intercept_file_host(cl_icd_dispatch &layer) { layer.clGetContextInfo = get_context_info; }

} // namespace kcheck

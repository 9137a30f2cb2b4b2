#include "passes/opencl/instrument/trace/trace.h"

#include "passes/opencl/instrument/forms.h"
#include "passes/opencl/instrument/lower/lower.h"

namespace kcheck::passes {
namespace {

void prepare_entry(const Program &program, Entry &entry) {
  entry.setup.insert(entry.setup.begin(),
                     device_statement("kc_start_trace", entry.description.bindings.size()));
  for (const auto [binding, provenance] : llvm::zip(entry.description.bindings, entry.provenances))
    if (const ObjectSource &object = program.objects[binding.object];
        !provenance.empty() && program.insight.purpose == Purpose::Debug)
      entry.start.push_back(if_traced(device_call("kc_trace_birth", companion_name(object))) + ';');
  entry.finish.push_back(if_traced("kc_trace(kc, KC_EVENT_END, 0, 0, 0)") + ';');
}

void trace_barriers(Function &function) {
  for (Barrier &barrier : function.barriers) {
    const std::string head =
        fmt::format("KC_EVENT(KC_EVENT_BARRIER, 0, {})", site_number(*barrier.site));
    barrier.before.push_back(if_traced(device_call("kc_trace", head, 0, 0, 0)));
    if (barrier.is_predicated && barrier.has_flags)
      barrier.after.push_back(device_call("kc_trace_inactive", head));
  }
}

bool has_many_points(const Program &program) {
  std::vector<std::size_t> points(program.functions.size());
  for (const Point &point : program.manifest.outline.points)
    ++points[point.function];
  return llvm::any_of(program.entries, [&](const Entry &entry) {
    std::size_t all = entry.body->span;
    for (const unsigned function : entry.body->reachable.set_bits())
      all += points[function];
    return takes_form(program, CodeForm::BranchlessTrace, all);
  });
}

} // namespace

void add_trace(Program &program) {
  const bool debugs = program.insight.purpose == Purpose::Debug;
  program.library.files.insert("trace.cl");
  program.library.define("KC_TRACES");
  if (!debugs)
    program.library.define("KC_COUNTS_POINTS");
  if (takes_form(program, CodeForm::EvenShares))
    program.library.define("KC_EVEN_SHARES");
  for (Function &function : program.functions) {
    if (debugs) {
      trace_memory(function);
      trace_variables(program, function);
      trace_barriers(function);
    } else {
      trace_addresses(function);
    }
    trace_points(program, function);
  }
  for (Source &source : program.sources)
    if (debugs)
      list_names(program, source);
  for (Entry &entry : program.entries)
    prepare_entry(program, entry);
  if (has_many_points(program))
    program.library.define("KC_MANY_POINTS");
}

} // namespace kcheck::passes

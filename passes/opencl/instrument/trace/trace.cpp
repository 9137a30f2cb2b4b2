#include "passes/opencl/checks/checks.h"
#include "passes/opencl/instrument/lower/lower.h"
#include "passes/opencl/instrument/trace/parts.h"

namespace kcheck::passes {
namespace {

constexpr std::size_t most_points_with_branches = 60;

void prepare_entry(const Program &program, Entry &entry) {
  entry.setup.insert(entry.setup.begin(),
                     fmt::format("kc_start_trace(kc, {});", entry.description.bindings.size()));
  for (const auto [binding, origin] : llvm::zip(entry.description.bindings, entry.origins))
    if (const ObjectSource &object = program.objects[binding.object];
        !origin.empty() && program.insight.purpose == Purpose::Debug)
      entry.start.push_back(
          if_traced(fmt::format("kc_trace_birth(kc, {})",
                                companion_name(*object.source, *object.declaration))) +
          ';');
  entry.finish.push_back(if_traced("kc_trace(kc, KC_EVENT_END, 0, 0, 0)") + ';');
}

void trace_barriers(Function &function) {
  for (Barrier &barrier : function.barriers) {
    const std::string head =
        fmt::format("KC_EVENT(KC_EVENT_BARRIER, 0, {})", site_number(*barrier.site));
    barrier.before.push_back(if_traced(fmt::format("kc_trace(kc, {}, 0, 0, 0)", head)));
    if (barrier.is_escorted && barrier.has_flags)
      barrier.after.push_back(fmt::format("kc_trace_absence(kc, {})", head));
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
    return all > most_points_with_branches;
  });
}

} // namespace

void add_trace(Program &program) {
  const bool debugs = program.insight.purpose == Purpose::Debug;
  program.library.insert({"bytes.cl", "trace.h", "trace.cl"});
  program.library_options += "#define KC_TRACES\n";
  if (!debugs)
    program.library_options += "#define KC_COUNTS_POINTS\n";
  // A warp is modelled only as far as all its lanes were traced. And rusticl inlines everything, so
  // that taking room at every event would make its builds last minutes.
  if (!debugs || program.quirks.inlines_every_call)
    program.library_options += "#define KC_EVEN_SHARES\n";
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
    program.library_options += "#define KC_MANY_POINTS\n";
}

} // namespace kcheck::passes

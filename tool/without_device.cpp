#include "tool/without_device.h"

#include "runtime/decode/decode.h"
#include "runtime/opencl/rewriting/rewriter.h"
#include "tool/files.h"
#include "tool/sim/simulation.h"

#include <algorithm>

namespace kcheck {

RewriteResult rewrite_without_device(const std::string &path, const Invocation &invocation) {
  const std::string source = kernel_source_of(path);
  RewriteResult result =
      run_rewriter({{read_kernel_file(source, invocation).unit}, invocation.settings.checks});
  require_rewritten(result, source);
  return result;
}

std::vector<Event> inspect_program(const Manifest &manifest, const Settings &settings) {
  std::vector<Event> events;
  for (const Kernel &kernel : manifest.kernels) {
    if (!settings.selects_kernel(kernel.name))
      continue;
    std::ranges::move(find_without_launch(manifest, kernel), std::back_inserter(events));
    std::ranges::move(inspect_kernel(manifest, kernel).unchecked, std::back_inserter(events));
  }
  return events;
}

} // namespace kcheck

#include "runtime/core/released_arguments.h"

#include "runtime/decode/context.h"

#include <fmt/core.h>

namespace kcheck {
namespace {

const Position &position_of(const Manifest &manifest, const Kernel &kernel, unsigned argument) {
  for (const Binding &binding : kernel.bindings)
    if (binding.argument == argument)
      return manifest.objects.at(binding.object).declared;
  return kernel.declared;
}

Finding describe(const InstrumentedKernel &instrumented, std::string_view setter, unsigned argument,
                 bool was_set_after_release) {
  const Manifest &manifest = instrumented.manifest();
  const Kernel &kernel = *instrumented.kernel;
  const Parameter &parameter = kernel.parameters.at(argument);
  return {.kind = kinds::released_buffer.name,
          .severity = kinds::released_buffer.severity,
          .kernel = kernel.name,
          .message = fmt::format(
              "argument {} of `{}`, `{}`, is {} that was released {}", argument, kernel.name,
              parameter.name, parameter.kind == Parameter::Kind::Image ? "an image" : "a buffer",
              was_set_after_release ? fmt::format("before {}", setter)
                                    : fmt::format("between {} and this launch", setter)),
          .locations = {locate(manifest, position_of(manifest, kernel, argument))},
          .notes = {{"a kernel holds no reference to its arguments: release them after the last "
                     "launch is enqueued"}},
          .facts = {{"argument", std::int64_t{argument}}, {"object", parameter.name}},
          .cause = fmt::format("released-buffer {} {} {}", kernel.name, argument,
                               was_set_after_release)};
}

} // namespace

ReleasedArguments::ReleasedArguments(const ApplicationKernel &kernel) {
  for (unsigned index = 0; index < kernel.objects.size(); ++index) {
    const auto &object = kernel.objects[index];
    if (!object || !object->is_released())
      continue;
    any_is_gone |= !references.emplace_back(object->last_reference());
    findings.push_back(describe(*kernel.described(), kernel.backend.argument_setter(), index,
                                object->was_set_after_release()));
  }
  if (any_is_gone)
    for (Finding &finding : findings)
      finding.notes.push_back({"the launch was left out, since that memory may be gone"});
}

} // namespace kcheck

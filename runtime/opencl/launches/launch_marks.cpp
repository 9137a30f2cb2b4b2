#include "runtime/opencl/launches/launch_marks.h"

#include <fmt/core.h>

namespace kcheck {
namespace {

// Says why, if the binding can have no map.
const char *give_map(const Binding &binding, const ShadowedBuffer &buffer, cl_device_id device,
                     LaunchInitMaps &init_shadow) {
  if (!binding.init_shadow.slot)
    return "the kernel has no room for another argument, or may write it unseen";
  // Each device would write back its own copy of the whole map.
  if (binding.init_shadow.sets && !buffer.init_shadow->stays_on(device) &&
      buffer.size < buffer.init_shadow->size)
    return "several devices write its sub-buffers";
  try {
    init_shadow.maps.at(*binding.init_shadow.slot) = buffer.init_shadow->map();
  } catch (const DriverError &) {
    return "the device has too little memory";
  }
  if (binding.init_shadow.sets)
    init_shadow.written.push_back(buffer.init_shadow);
  return nullptr;
}

} // namespace

const ShadowedBuffer *unwritten_buffer(const ApplicationKernel &kernel, const Binding &binding) {
  if (!binding.argument || !(binding.init_shadow.tests || binding.init_shadow.sets))
    return nullptr;
  // Reading garbage launch after launch, as benchmarks do, would cost a report each time.
  constexpr unsigned most_repeats = 100;
  if (const auto &counts = kernel.described_twin()->twin->exhaustions;
      counts && !binding.init_shadow.sets && counts->at(binding.object) >= most_repeats)
    return nullptr;
  const auto &object = kernel.objects.at(*binding.argument);
  const ShadowedBuffer *buffer = object ? &object->marked() : nullptr;
  return buffer != nullptr && buffer->init_shadow &&
                 !buffer->init_shadow->is_known_written({buffer->start, {buffer->size, 1, 1}})
             ? buffer
             : nullptr;
}

LaunchInitMaps init_maps_for(const ApplicationKernel &kernel, const TwinKernel &twin,
                             cl_device_id device) {
  LaunchInitMaps init_shadow{.maps = std::vector<InitMap>(twin.kernel->init_slots)};
  std::vector<InitShadow *> lost;
  for (const Binding &binding : twin.kernel->bindings) {
    const ShadowedBuffer *buffer = unwritten_buffer(kernel, binding);
    const char *obstacle =
        buffer != nullptr ? give_map(binding, *buffer, device, init_shadow) : nullptr;
    if (obstacle != nullptr && binding.init_shadow.tests)
      init_shadow.gaps.push_back(
          fmt::format("`{}` was not checked for uninitialised reads: {}",
                      twin.twin->rewrite.manifest.objects.at(binding.object).name, obstacle));
    if (obstacle != nullptr && binding.init_shadow.sets)
      lost.push_back(buffer->init_shadow.get());
  }
  if (lost.empty())
    return init_shadow;
  // Other arguments may be the same buffers, and must then do without their maps too.
  for (InitShadow *unfollowed : lost)
    unfollowed->set_all_written();
  for (const Binding &binding : twin.kernel->bindings)
    if (binding.init_shadow.slot && unwritten_buffer(kernel, binding) == nullptr)
      init_shadow.maps.at(*binding.init_shadow.slot) = nullptr;
  return init_shadow;
}

void set_arguments_written(const ApplicationKernel &kernel) {
  for (const auto &object : kernel.objects)
    if (object && object->marked().init_shadow)
      object->marked().init_shadow->set_all_written();
}

} // namespace kcheck

#include "runtime/layer/launches/launch_marks.h"

#include <fmt/core.h>

namespace kcheck {
namespace {

// Says why, if the binding can have no map.
const char *give_map(const Binding &binding, const MarkedBuffer &buffer, cl_device_id device,
                     LaunchMarks &marks) {
  if (!binding.marks.slot)
    return "the kernel has no room for another argument, or may write it unseen";
  // Each device would write back its own copy of the whole map.
  if (binding.marks.sets && !buffer.marks->stays_on(device) && buffer.size < buffer.marks->size)
    return "several devices write its sub-buffers";
  try {
    marks.maps.at(*binding.marks.slot) = buffer.marks->map();
  } catch (const DriverError &) {
    return "the device has too little memory";
  }
  if (binding.marks.sets)
    marks.written.push_back(buffer.marks);
  return nullptr;
}

} // namespace

const MarkedBuffer *unwritten_buffer(const ApplicationKernel &kernel, const Binding &binding) {
  if (!binding.argument || !(binding.marks.tests || binding.marks.sets))
    return nullptr;
  // Reading garbage launch after launch, as benchmarks do, would cost a report each time.
  constexpr unsigned most_repeats = 100;
  if (const auto &counts = kernel.described_twin()->twin->exhaustions;
      counts && !binding.marks.sets && counts->at(binding.object) >= most_repeats)
    return nullptr;
  const auto &object = kernel.objects.at(*binding.argument);
  const MarkedBuffer *buffer = object ? &object->marked() : nullptr;
  return buffer != nullptr && buffer->marks &&
                 !buffer->marks->is_known_written({buffer->start, {buffer->size, 1, 1}})
             ? buffer
             : nullptr;
}

LaunchMarks marks_for(const ApplicationKernel &kernel, const TwinKernel &twin,
                      cl_device_id device) {
  LaunchMarks marks{.maps = std::vector<MarkMap>(twin.kernel->mark_slots)};
  std::vector<Marks *> lost;
  for (const Binding &binding : twin.kernel->bindings) {
    const MarkedBuffer *buffer = unwritten_buffer(kernel, binding);
    const char *obstacle = buffer != nullptr ? give_map(binding, *buffer, device, marks) : nullptr;
    if (obstacle != nullptr && binding.marks.tests)
      marks.gaps.push_back(fmt::format("`{}` was not checked for uninitialised reads: {}",
                                       twin.twin->rewrite.manifest.objects.at(binding.object).name,
                                       obstacle));
    if (obstacle != nullptr && binding.marks.sets)
      lost.push_back(buffer->marks.get());
  }
  if (lost.empty())
    return marks;
  // Other arguments may be the same buffers, and must then do without their maps too.
  for (Marks *unfollowed : lost)
    unfollowed->set_all_written();
  for (const Binding &binding : twin.kernel->bindings)
    if (binding.marks.slot && unwritten_buffer(kernel, binding) == nullptr)
      marks.maps.at(*binding.marks.slot) = nullptr;
  return marks;
}

void set_arguments_written(const ApplicationKernel &kernel) {
  for (const auto &object : kernel.objects)
    if (object && object->marked().marks)
      object->marked().marks->set_all_written();
}

} // namespace kcheck

#include "tool/host/limits.h"

#include "tool/failure.h"

#include <fmt/format.h>

#include <set>

namespace kcheck {
namespace {

void check_group(const Device &device, const Launch &launch) {
  if (!launch.range.local)
    return;
  const Triple &local = *launch.range.local;
  const Location at = locate(launch.at, launch.range_span);
  const auto most = device.ask<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
  if (volume(local) > most)
    throw Failure(fmt::format("a work-group of {} work-items is more than the {} that '{}' allows",
                              volume(local), most, device.name),
                  at);
  const auto sides = device.ask<std::array<std::size_t, 3>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  for (unsigned axis = 0; axis < launch.range.dimensions; ++axis)
    if (sides.at(axis) != 0 && local.at(axis) > sides.at(axis))
      throw Failure(fmt::format("'{}' allows a local size of at most {} in dimension {}",
                                device.name, sides.at(axis), axis),
                    at);
}

void check_local_memory(const Device &device, const Manifest &manifest, const Launch &launch) {
  std::uint64_t bytes = 0;
  for (const Binding &binding : launch.kernel->bindings)
    if (const Object &object = manifest.objects.at(binding.object); object.space == Space::Local)
      bytes += object.size;
  Location at = launch.at;
  for (const Argument &argument : launch.arguments)
    if (const auto *local = std::get_if<LocalMemory>(&argument.value)) {
      bytes += local->size;
      at = locate(launch.at, argument.span);
    }
  if (const auto most = device.ask<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE); bytes > most)
    throw Failure(fmt::format("the launch needs {} bytes of local memory, but '{}' has {}", bytes,
                              device.name, most),
                  at);
}

void check_global_memory(const Device &device, std::span<const Launch> launches) {
  const auto most = device.ask<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
  std::set<const Memory *> counted;
  std::uint64_t bytes = 0;
  for (const Launch &launch : launches)
    for (const Argument &argument : launch.arguments) {
      const Memory *memory = argument.memory();
      if (launch.is_guessed || memory == nullptr || !counted.insert(memory).second)
        continue;
      bytes += memory->contents.size;
      if (bytes > most)
        throw Failure(fmt::format("the file's buffers come to {} bytes here, but '{}' has {}",
                                  bytes, device.name, most),
                      locate(launch.at, argument.span));
    }
}

} // namespace

void check_limits(const Device &device, const Manifest &manifest,
                  std::span<const Launch> launches) {
  for (const Launch &launch : launches) {
    check_group(device, launch);
    check_local_memory(device, manifest, launch);
  }
  check_global_memory(device, launches);
}

std::string explain_refusal(cl_int code, const Device &device, cl_kernel kernel,
                            const Launch &launch) {
  const LaunchRange &range = launch.range;
  if (range.local) {
    for (unsigned axis = 0; axis < range.dimensions; ++axis)
      if (code == CL_INVALID_WORK_GROUP_SIZE && range.global.at(axis) % range.local->at(axis) != 0)
        return fmt::format(
            "the global size {} is no multiple of the local size {}, as '{}' requires",
            range.global.at(axis), range.local->at(axis), device.name);
    const auto most =
        query<std::size_t>(clGetKernelWorkGroupInfo, kernel, device.id, CL_KERNEL_WORK_GROUP_SIZE);
    if (most != 0 && volume(*range.local) > most)
      return fmt::format("with its checks, `{}` runs at most {} work-items in a group on '{}'",
                         launch.kernel->name, most, device.name);
  }
  if (code == CL_INVALID_GLOBAL_WORK_SIZE || code == CL_INVALID_GLOBAL_OFFSET)
    return fmt::format("the global ids are too large for '{}'", device.name);
  if (code == CL_OUT_OF_RESOURCES || code == CL_MEM_OBJECT_ALLOCATION_FAILURE)
    return fmt::format("'{}' lacks the memory or the registers for this launch: {}", device.name,
                       error_name(code));
  return fmt::format("the driver refused to launch `{}`: {}", launch.kernel->name,
                     error_name(code));
}

} // namespace kcheck

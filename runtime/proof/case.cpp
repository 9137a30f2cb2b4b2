#include "runtime/proof/case.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace kcheck::proof {
namespace {

Value value_given(const Manifest &manifest, const Parameter &parameter, std::uint64_t bits) {
  const Type &type = manifest.types.at(parameter.type);
  if (parameter.kind != Parameter::Kind::Value || type.kind != Type::Kind::Scalar ||
      type.scalar.kind == Scalar::Kind::Float || type.size > sizeof bits)
    return {};
  const std::uint64_t spare = 8 * (sizeof bits - type.size);
  return Value::of(type.scalar.kind == Scalar::Kind::Signed
                       ? static_cast<std::int64_t>(bits << spare) >> spare
                       : static_cast<std::int64_t>(bits << spare >> spare));
}

} // namespace

std::vector<std::pair<std::size_t, std::int64_t>>
overlaps_among(std::span<const ArgumentMemory> arguments) {
  std::vector<std::size_t> order(arguments.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    return std::pair(arguments[index].allocation, arguments[index].start);
  });
  std::vector<std::pair<std::size_t, std::int64_t>> overlaps(arguments.size());
  std::size_t first = 0;
  std::uint64_t end = 0;
  for (const std::size_t index : order) {
    const ArgumentMemory &memory = arguments[index];
    if (memory.allocation == 0 || memory.allocation != arguments[first].allocation ||
        memory.start >= end) {
      first = index;
      end = 0;
    }
    end = std::max(end, memory.start + memory.size);
    overlaps[index] = {first, memory.start - arguments[first].start};
  }
  return overlaps;
}

Case::Case(const RewriteResult &program, const Kernel &kernel, const LaunchRange &range,
           std::span<const ArgumentMemory> arguments, const ProofLimits &limits)
    : manifest(program.manifest), sketch(program.sketch), kernel(kernel), range(range),
      limits(limits) {
  for (const Function &function : manifest.functions)
    for (const Site &site : function.sites)
      sites.push_back(&site);
  for (const Object &object : manifest.objects)
    extents.push_back({.size = static_cast<std::int64_t>(object.size)});
  for (std::size_t index = 0; index < arguments.size(); ++index)
    parameters.push_back(value_given(manifest, kernel.parameters[index], arguments[index].bits));
  for (const Binding &binding : kernel.bindings) {
    Extent &extent = extents.at(binding.object);
    extent.tests_local_marks =
        binding.marks.tests && manifest.objects[binding.object].space == Space::Local;
    if (!binding.argument)
      continue;
    const ArgumentMemory &memory = arguments[*binding.argument];
    extent.size = static_cast<std::int64_t>(memory.size);
    extent.forbids_reads = memory.is_write_only;
    extent.forbids_writes = memory.is_read_only;
    Value &pointer = parameters[*binding.argument] =
        Value::of(static_cast<std::int64_t>(memory.pointer_offset));
    if (memory.size != 0)
      pointer.object = binding.object;
  }
  find_regions(arguments);

  proof.proven = {.kernel = kernel.name,
                  .sites = std::vector(sites.size(), true),
                  .unshared = std::vector(extents.size(), true),
                  .written = std::vector(extents.size(), true),
                  .keeps_together = true};
  proof.reaches.resize(extents.size());
}

void Case::find_regions(std::span<const ArgumentMemory> arguments) {
  const auto overlaps = overlaps_among(arguments);
  std::map<std::size_t, std::vector<const Binding *>> together;
  for (std::size_t unshared = arguments.size(); const Binding &binding : kernel.bindings)
    if (binding.read || binding.written || binding.atomic)
      together[binding.argument ? overlaps[*binding.argument].first : unshared++].push_back(
          &binding);
  for (const auto &[first, members] : together) {
    const auto any = [&bindings = members](bool Binding::*use) {
      return std::ranges::any_of(bindings, use);
    };
    if (!any(&Binding::written) && !(any(&Binding::read) && any(&Binding::atomic)))
      continue;
    Region region{.granule = members.front()->granule,
                  .is_local = manifest.objects[members.front()->object].space == Space::Local};
    for (const Binding *binding : members) {
      Extent &extent = extents[binding->object];
      extent.region = regions.size();
      extent.start = binding->argument ? overlaps[*binding->argument].second : 0;
      region.granule =
          std::gcd(region.granule, std::gcd(extent.start, std::int64_t{binding->granule}));
      region.objects.push_back(binding->object);
    }
    regions.push_back(std::move(region));
  }
}

void Case::doubt_region(std::size_t region) {
  for (const unsigned object : regions[region].objects)
    proof.proven.unshared[object] = false;
}

void Case::doubt_races_on(unsigned object) {
  if (const std::optional<std::size_t> region = extents.at(object).region)
    doubt_region(*region);
}

// Then nothing is known of which accesses they order.
void Case::doubt_barriers() {
  proof.proven.keeps_together = false;
  for (unsigned object = 0; object < extents.size(); ++object) {
    doubt_races_on(object);
    if (extents[object].tests_local_marks)
      proof.proven.written[object] = false;
  }
}

} // namespace kcheck::proof

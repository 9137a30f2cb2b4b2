#include "tool/launch/range.h"

#include "tool/launch/numbers.h"

#include <fmt/format.h>

#include <algorithm>

namespace kcheck {
namespace {

constexpr std::uint64_t most_work_items = 1ULL << 36;

const Assignment *find(const LaunchLine &line, std::string_view name) {
  const auto found = std::ranges::find(line.assignments, name,
                                       [](const Assignment &each) { return each.name.text; });
  return found == line.assignments.end() ? nullptr : &*found;
}

Triple read_numbers(const Assignment &given, std::size_t dimensions, std::uint64_t unused) {
  if (given.values.size() != dimensions)
    throw LineError(fmt::format("global= has {} number{}, but {}= has {}", dimensions,
                                dimensions == 1 ? "" : "s", given.name.text, given.values.size()),
                    given.name.span);
  Triple numbers{unused, unused, unused};
  std::ranges::transform(given.values, numbers.begin(), parse_whole);
  return numbers;
}

Triple read_sizes(const Assignment &given, std::size_t dimensions) {
  const Triple sizes = read_numbers(given, dimensions, 1);
  std::uint64_t room = most_work_items;
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    if (sizes.at(axis) == 0)
      throw LineError("a size is at least 1", given.values[axis].span);
    room /= sizes.at(axis);
    if (room == 0)
      throw LineError(fmt::format("that is more than the limit of {} work-items", most_work_items),
                      given.values[axis].span);
  }
  return sizes;
}

void apply_required_size(const Kernel &kernel, LaunchRange &range, Span span) {
  if (!kernel.required_local_size)
    return;
  Triple required;
  std::ranges::copy(*kernel.required_local_size, required.begin());
  const unsigned needed = required[2] > 1 ? 3 : required[1] > 1 ? 2 : 1;
  if (range.local.value_or(required) != required || range.dimensions < needed)
    throw LineError(fmt::format("the reqd_work_group_size of `{}` calls for local={}", kernel.name,
                                show_sizes(required, std::max(needed, range.dimensions))),
                    span);
  range.local = required;
}

} // namespace

bool names_range(std::string_view name) {
  return name == "global" || name == "local" || name == "global-offset";
}

LaunchRange read_range(const LaunchLine &line, const Kernel &kernel) {
  const Assignment *global = find(line, "global");
  if (global == nullptr)
    throw LineError("the launch lacks its number of work-items; add, for example, global=64",
                    line.kernel.span);
  if (global->values.size() > 3)
    throw LineError("a launch has at most three dimensions", global->values[3].span);

  LaunchRange range{.dimensions = static_cast<unsigned>(global->values.size())};
  range.global = read_sizes(*global, range.dimensions);
  const Assignment *local = find(line, "local");
  if (local != nullptr)
    range.local = read_sizes(*local, range.dimensions);
  if (const Assignment *offset = find(line, "global-offset")) {
    range.offset = read_numbers(*offset, range.dimensions, 0);
    for (unsigned axis = 0; axis < range.dimensions; ++axis)
      if (range.offset.at(axis) > UINT64_MAX - range.global.at(axis))
        throw LineError("the last global id would not fit 64 bits", offset->values[axis].span);
  }
  apply_required_size(kernel, range, (local != nullptr ? local : global)->name.span);
  return range;
}

std::string show_sizes(const Triple &sizes, unsigned dimensions) {
  return fmt::to_string(fmt::join(std::span(sizes).first(dimensions), ","));
}

} // namespace kcheck

#include "runtime/decode/context.h"

#include "runtime/common/report/event.h"
#include "runtime/common/support/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace kcheck {
namespace {

constexpr std::size_t longest_quote = 100;
constexpr std::size_t most_macro_notes = 4;

void add_macro_notes(Finding &finding, const Manifest &manifest, const Place &place) {
  const std::size_t count = place.macros.size();
  for (std::size_t depth = 0; depth < count; ++depth) {
    const MacroUse &macro = place.macros[depth];
    // Of a deep stack, the outermost ones and the one that holds the code tell the most.
    if (depth + 1 < most_macro_notes || depth + 1 == count)
      finding.notes.push_back({fmt::format("expanded from macro `{}`", macro.name),
                               locate(manifest, macro.definition)});
  }
}

Triple unravel(std::uint64_t linear, const Triple &extents) {
  Triple position{};
  for (std::size_t d = 0; d < position.size(); ++d) {
    const std::uint64_t extent = std::max<std::uint64_t>(extents[d], 1);
    position[d] = linear % extent;
    linear /= extent;
  }
  return position;
}

} // namespace

Location locate(const Manifest &manifest, const Position &position) {
  return {position.file, position.line, position.column, position.length,
          std::string(manifest.line_at(position))};
}

std::string line_key(const Manifest &manifest, const Site &site) {
  const Position &at = site.place.at;
  if (!is_numbered_program(at.file))
    return fmt::format("{}:{}", at.file, at.line);
  // The line's text, not the program's: PyOpenCL appends a random name to each source.
  return fmt::format("{:x}:{}", std::hash<std::string_view>{}(manifest.line_at(at)), at.line);
}

std::string place_key(const Manifest &manifest, const Site &site) {
  return fmt::format("{}:{}", line_key(manifest, site),
                     site.place.macros.empty() ? site.place.at.column : 0);
}

void add_origin_notes(Finding &finding, const Manifest &manifest, const CallChain &chain) {
  add_macro_notes(finding, manifest, chain.back()->place);
  for (std::size_t depth = chain.size() - 1; depth-- > 0;) {
    const Site &call = *chain[depth];
    finding.notes.push_back(
        {fmt::format("in `{}`, called from here", manifest.functions.at(call.callee).name),
         locate(manifest, call.place.at)});
  }
}

Finding finding_at(std::string kind, const Manifest &manifest, const Kernel &kernel,
                   const CallChain &chain) {
  const Site &site = *chain.back();
  Finding finding{.kind = std::move(kind),
                  .kernel = kernel.name,
                  .locations = {locate(manifest, site.place.at)},
                  .cause = place_key(manifest, site),
                  .depends_on_launch = site.depends_on.any()};
  add_origin_notes(finding, manifest, chain);
  return finding;
}

std::string quoted_code(std::string_view code) {
  std::string text = fmt::to_string(fmt::join(split(code, "\r\n\t"), " "));
  if (text.size() > longest_quote) {
    std::size_t end = longest_quote;
    while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80)
      --end;
    text.replace(end, std::string::npos, "...");
  }
  return '`' + text + '`';
}

LaunchContext::LaunchContext(const Manifest &manifest, const Kernel &kernel,
                             const LaunchRange &range, const LaunchPlan &plan,
                             const kc_status &status)
    : manifest(manifest), kernel(kernel), range(range), plan(plan), order(manifest, kernel) {
  for (std::size_t d = 0; d < local_size_.size(); ++d)
    local_size_[d] =
        std::max<std::uint64_t>(range.local ? (*range.local)[d] : status.local_size[d], 1);
}

bool LaunchContext::is_site(std::uint64_t number, Site::Kind kind) const {
  return number >= 1 && number <= order.size() && order.at(number).kind == kind;
}

WorkItem LaunchContext::work_item(std::uint64_t linear) const {
  WorkItem item = unravel(linear, range.global);
  for (std::size_t d = 0; d < item.size(); ++d)
    item[d] += range.offset[d];
  return item;
}

WorkItem LaunchContext::work_item(std::uint64_t group, std::uint64_t local) const {
  Triple groups{};
  for (std::size_t d = 0; d < groups.size(); ++d)
    groups[d] = (range.global[d] + local_size_[d] - 1) / local_size_[d];
  const Triple group_id = unravel(group, groups);
  WorkItem item = unravel(local, local_size_);
  for (std::size_t d = 0; d < item.size(); ++d)
    item[d] += group_id[d] * local_size_[d] + range.offset[d];
  return item;
}

WorkItem LaunchContext::group_of(const WorkItem &item) const {
  WorkItem group{};
  for (std::size_t d = 0; d < group.size(); ++d)
    group[d] = (item[d] - range.offset[d]) / local_size_[d];
  return group;
}

WorkItem LaunchContext::group_mate(const WorkItem &item, std::uint64_t local) const {
  const WorkItem group = group_of(item);
  WorkItem mate = unravel(local, local_size_);
  for (std::size_t d = 0; d < mate.size(); ++d)
    mate[d] += group[d] * local_size_[d] + range.offset[d];
  return mate;
}

std::uint64_t LaunchContext::group_size() const {
  return std::max<std::uint64_t>(local_size_[0] * local_size_[1] * local_size_[2], 1);
}

Draft draft_at(std::string kind, const LaunchContext &launch, const kc_record &record) {
  Draft draft{
      finding_at(std::move(kind), launch.manifest, launch.kernel, launch.chain(record.site)),
      launch.order.loops_around(record.site).empty()};
  draft.finding.facts["work_item"] = launch.work_item(record.item);
  return draft;
}

} // namespace kcheck

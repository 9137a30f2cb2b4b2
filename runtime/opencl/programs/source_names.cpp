#include "runtime/opencl/programs/source_names.h"

#include "runtime/common/report/event.h"
#include "runtime/common/support/source_text.h"
#include "runtime/opencl/layer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace kcheck {
namespace {

void for_each_position(Manifest &manifest, const auto &visit) {
  const auto visit_place = [&](Place &place) {
    visit(place.at);
    for (MacroUse &macro : place.macros)
      visit(macro.definition);
  };
  for (Object &object : manifest.objects)
    visit(object.declared);
  for (Kernel &kernel : manifest.kernels)
    visit(kernel.declared);
  for (Parting &parting : manifest.partings) {
    visit(parting.at);
    visit(parting.condition_at);
  }
  for (Point &point : manifest.outline.points)
    visit_place(point.place);
  for (Function &function : manifest.functions)
    for (Site &site : function.sites)
      visit_place(site.place);
}

// Gives the positions in a program that a host put together the names and lines of its files, as
// #line would. The text stays as it is, since a kernel may use __LINE__.
void name_parts(Manifest &manifest, unsigned index) {
  const SourceFile &source = manifest.sources[index];
  const std::vector<SourcePart> parts = layer().source_files->files_within(source.text);
  if (parts.empty())
    return;
  const std::vector<std::string_view> lines = lines_of(source.text);
  for_each_position(manifest, [&](Position &at) {
    if (at.source != index || at.file != source.name)
      return;
    const std::size_t line =
        std::ranges::upper_bound(lines, source.text.data() + at.offset, {},
                                 [](std::string_view each) { return each.data(); }) -
        lines.begin() - 1;
    for (const SourcePart &part : parts)
      if (line >= part.first && line < part.end) {
        at.file = part.file;
        at.line = part.first_in_file + (line - part.first) + 1;
      }
  });
}

void replace_all(std::string &text, const std::string &from, const std::string &to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

} // namespace

std::string name_source(std::string_view text, std::uint64_t number) {
  return layer().source_files->file_that_starts(text).value_or(fmt::format("<program {}>", number));
}

StandInNames::StandInNames(std::vector<SourceUnit> &units) {
  for (SourceUnit &unit : units)
    if (is_numbered_program(unit.source.name)) {
      const std::string stand_in = fmt::format("<source {}>", real_names_.size() + 1);
      real_names_.emplace_back(stand_in, std::exchange(unit.source.name, stand_in));
    }
}

void StandInNames::restore(std::string &text) const {
  for (const auto &[stand_in, real_name] : real_names_)
    replace_all(text, stand_in, real_name);
}

void StandInNames::restore(RewriteResult &result) const {
  restore(result.message);
  Manifest &manifest = result.manifest;
  for_each_position(manifest, [this](Position &at) { restore(at.file); });
  for (WatchOutcome &watch : manifest.watches)
    restore(watch.problem);
  for (unsigned index = 0; index < manifest.sources.size(); ++index) {
    restore(manifest.sources[index].name);
    if (is_numbered_program(manifest.sources[index].name))
      name_parts(manifest, index);
  }
}

} // namespace kcheck

#include "tool/html/page.h"

#include "runtime/common/report/words.h"
#include "runtime/common/support/digest.h"
#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "runtime/decode/fault_map.h"
#include "runtime/observers/capture/json.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck {
namespace {

using Kind = Capture::Kind;

struct Section {
  Kind kind;
  const char *name;
  std::size_t most_bytes;
  const char *when_full;
};

// Sources are chosen once the report is whole.
constexpr auto bounded_sections = std::to_array<Section>({
    {Kind::Prints, "prints", 4 << 20,
     "The prints are cut short here; the standard output had them all."},
    {Kind::FaultyLaunch, "launches", 32 << 20,
     "The page had no room for the pictures of some launches with findings."},
    {Kind::Launch, "launches", 16 << 20,
     "The page had no room for the pictures of some launches without findings."},
});

void append_item(std::string &list, const std::string &json) {
  list += list.empty() ? "" : ",\n";
  list += json;
}

// In JSON, `<` can stand only in a string. Without it, nothing can end the script element.
std::string safe_in_script(std::string_view json) {
  std::string safe;
  for (const char character : json)
    if (character == '<')
      safe += "\\u003c";
    else
      safe += character;
  return safe;
}

constexpr std::size_t most_source_bytes = 48 << 20;
constexpr std::size_t most_source_bytes_with_unnamed = 8 << 20;

using Places = std::map<std::string, std::vector<const Location *>>; // By file.

Places places_in(const Report &report) {
  Places places;
  const auto add = [&](const Location &at) { places[at.file].push_back(&at); };
  const auto add_finding = [&](const Finding &finding) {
    std::ranges::for_each(finding.locations, add);
    std::ranges::for_each(finding.notes, add, &Note::at);
  };
  std::ranges::for_each(report.findings(), add_finding);
  std::ranges::for_each(report.suppressed(), add_finding, &Suppressed::finding);
  std::ranges::for_each(report.unchecked(), add, &Unchecked::at);
  std::ranges::for_each(report.failures(), add, &Note::at);
  std::ranges::for_each(report.stats(), add, &LaunchStats::at);
  return places;
}

// A saved report has U+FFFD for what was not UTF-8, so lines are compared as they would be saved.
bool still_matches(std::string_view text, std::span<const Location *const> places) {
  const std::vector<std::string_view> lines = lines_of(text);
  bool has_matched = false;
  for (const Location *at : places) {
    if (at->source_line.empty() || at->line == 0)
      continue;
    if (at->line > lines.size() ||
        json_of_text(lines[at->line - 1]) != json_of_text(at->source_line))
      return false;
    has_matched = true;
  }
  return has_matched;
}

std::optional<Capture> from_disk(const std::string &path, std::span<const Location *const> places) {
  const std::string bytes = read_file_if_small(path, most_source_bytes);
  const std::string_view text = without_byte_order_mark(bytes);
  if (!still_matches(text, places))
    return std::nullopt;
  return capture_of(SourceFile{path, std::string(text)});
}

// The sources among `captures` that a page has room for, those that the report names first. Other
// files that it names come from the disk, if they still have the lines that it quotes. There may
// be an omission among them.
std::vector<Capture> choose_sources(const Report &report, std::span<const Capture> captures) {
  const Places places = places_in(report);
  std::vector<Capture> chosen;
  std::size_t bytes = 0;
  std::size_t left_out = 0;
  const auto offer = [&](const Capture &source, std::size_t most) {
    if (bytes + source.json.size() > most)
      ++left_out;
    else
      bytes += chosen.emplace_back(source).json.size();
  };
  std::set<std::string> known;
  for (const Capture &capture : captures)
    if (capture.kind == Capture::Kind::Source && places.contains(capture.name)) {
      known.insert(capture.name);
      offer(capture, most_source_bytes);
    }
  for (const auto &[file, quoted] : places)
    if (const auto source = known.contains(file) ? std::nullopt : from_disk(file, quoted))
      offer(*source, most_source_bytes);
  const std::size_t named_bytes = bytes;
  for (const Capture &capture : captures)
    if (capture.kind == Capture::Kind::Source && !places.contains(capture.name))
      offer(capture, named_bytes + most_source_bytes_with_unnamed);
  if (left_out > 0)
    chosen.push_back(capture_of_omission("sources", "The page had no room for " +
                                                        counted(left_out, "more source") + '.'));
  return chosen;
}

} // namespace

void Page::add(Capture capture) {
  const std::string key = digest({std::to_string(static_cast<int>(capture.kind)),
                                  capture.kind == Kind::Source ? capture.json : capture.name});
  if (!capture.name.empty() && !seen_.insert(key).second)
    return;
  bytes_[capture.kind] += capture.json.size();
  for (const Section &section : bounded_sections)
    if (section.kind == capture.kind && bytes_[section.kind] > section.most_bytes)
      return add(capture_of_omission(section.name, section.when_full));
  captures_.push_back(std::move(capture));
}

void Page::take_map(Event &event) {
  auto *finding = std::get_if<Finding>(&event);
  if (finding == nullptr)
    return;
  const auto fact = finding->facts.extract(fault_map_fact);
  if (fact.empty())
    return;
  // The report too keeps a cause's first finding, until an error follows a warning.
  const auto [kept, is_new] = maps_.try_emplace(identity(event));
  if (is_new ||
      (kept->second.severity == Severity::Warning && finding->severity == Severity::Error))
    kept->second = {finding->severity, json_of_map(*finding, std::get<std::string>(fact.mapped()))};
}

std::string Page::render(const Report &report, const std::string &json,
                         const std::string &title) const {
  std::map<Kind, std::string> lists;
  for (const Capture &capture : choose_sources(report, captures_))
    append_item(lists[capture.kind], capture.json);
  for (const Capture &capture : captures_)
    if (capture.kind != Kind::Source)
      append_item(lists[capture.kind == Kind::FaultyLaunch ? Kind::Launch : capture.kind],
                  capture.json);
  std::string maps;
  for (const auto &[finding, map] : maps_)
    append_item(maps, map.json);
  const std::string data =
      fmt::format(R"({{"title":{},"report":{},"sources":[{}],"maps":[{}],"launches":[{}],)"
                  R"("prints":[{}],"omissions":[{}]}})",
                  json_of_text(title), json, lists[Kind::Source], maps, lists[Kind::Launch],
                  lists[Kind::Prints], lists[Kind::Omission]);
  constexpr std::string_view slot = "{{data}}";
  std::string page(page_template);
  page.replace(page.find(slot), slot.size(), safe_in_script(data));
  return page;
}

} // namespace kcheck

#include "tool/html/sources.h"

#include "runtime/common/report/words.h"
#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "runtime/observers/capture/json.h"

#include <algorithm>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_bytes = 48 << 20;
constexpr std::size_t most_bytes_with_unnamed = 8 << 20;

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
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable) || fs::file_size(path, unreadable) > most_bytes)
    return std::nullopt;
  const std::string bytes = try_read_file(path).value_or("");
  const std::string_view text = without_byte_order_mark(bytes);
  if (!still_matches(text, places))
    return std::nullopt;
  return capture_of(SourceFile{path, std::string(text)});
}

} // namespace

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
      offer(capture, most_bytes);
    }
  for (const auto &[file, quoted] : places)
    if (const auto source = known.contains(file) ? std::nullopt : from_disk(file, quoted))
      offer(*source, most_bytes);
  const std::size_t named_bytes = bytes;
  for (const Capture &capture : captures)
    if (capture.kind == Capture::Kind::Source && !places.contains(capture.name))
      offer(capture, named_bytes + most_bytes_with_unnamed);
  if (left_out > 0)
    chosen.push_back(capture_of_omission("sources", "The page had no room for " +
                                                        counted(left_out, "more source") + '.'));
  return chosen;
}

} // namespace kcheck

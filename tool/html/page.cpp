#include "tool/html/page.h"

#include "runtime/common/support/digest.h"
#include "runtime/decode/fault_map.h"
#include "runtime/observers/capture/json.h"
#include "tool/html/sources.h"

#include <fmt/core.h>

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
  return fmt::format("{}{}{}", page_before_data, safe_in_script(data), page_after_data);
}

} // namespace kcheck

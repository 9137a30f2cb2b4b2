#include "tool/html/page.h"

#include "runtime/exhibit/json.h"
#include "runtime/findings/fault_map.h"
#include "runtime/support/digest.h"
#include "tool/html/sources.h"

#include <fmt/core.h>

namespace kcheck {
namespace {

using Kind = Exhibit::Kind;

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

void Page::add(Exhibit exhibit) {
  const std::string key = digest({std::to_string(static_cast<int>(exhibit.kind)),
                                  exhibit.kind == Kind::Source ? exhibit.json : exhibit.name});
  if (!exhibit.name.empty() && !seen_.insert(key).second)
    return;
  bytes_[exhibit.kind] += exhibit.json.size();
  for (const Section &section : bounded_sections)
    if (section.kind == exhibit.kind && bytes_[section.kind] > section.most_bytes)
      return add(exhibit_of_omission(section.name, section.when_full));
  exhibits_.push_back(std::move(exhibit));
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
  for (const Exhibit &exhibit : choose_sources(report, exhibits_))
    append_item(lists[exhibit.kind], exhibit.json);
  for (const Exhibit &exhibit : exhibits_)
    if (exhibit.kind != Kind::Source)
      append_item(lists[exhibit.kind == Kind::FaultyLaunch ? Kind::Launch : exhibit.kind],
                  exhibit.json);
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

// The report as one page that fetches nothing.
#pragma once

#include "runtime/common/report/report.h"
#include "runtime/observers/capture/capture.h"

namespace kcheck {

// Gathers what the page shows besides the report.
class Page {
public:
  void add(Capture capture);
  // Takes the map of failed work-items out of a finding, since no other report has it.
  void take_map(Event &event);

  // `json` is the JSON report, and `title` says what was checked.
  [[nodiscard]] std::string render(const Report &report, const std::string &json,
                                   const std::string &title) const;

private:
  struct Map {
    Severity severity;
    std::string json;
  };

  std::vector<Capture> captures_;
  std::set<std::string> seen_;
  std::map<std::string, Map> maps_; // By the finding's identity.
  std::map<Capture::Kind, std::size_t> bytes_;
};

// page/page.html with its styles and scripts. `{{data}}` marks where the data goes.
extern const std::string_view page_template;

} // namespace kcheck

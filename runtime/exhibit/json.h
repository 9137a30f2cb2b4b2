// Exhibits as the page reads them. Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include "runtime/exhibit/exhibit.h"
#include "runtime/exhibit/picture.h"
#include "runtime/report/finding.h"

namespace kcheck {

struct PicturedLaunch {
  std::string kernel;
  std::string file; // That defines the kernel.
  std::uint64_t number = 0;
  LaunchRange range;
  std::vector<Finding> findings;
  std::vector<Picture> pictures;
};

Exhibit exhibit_of(const SourceFile &source);
Exhibit exhibit_of(const PicturedLaunch &launch, std::string name);
Exhibit exhibit_of_prints(const std::string &kernel, std::uint64_t launch, std::string_view text);
// `section` is the part of the page that lacks something: `sources`, `prints` or `launches`.
Exhibit exhibit_of_omission(std::string_view section, const std::string &sentence);

// `map` is the finding's fault map.
std::string json_of_map(const Finding &finding, std::string_view map);
std::string json_of_text(std::string_view text);

} // namespace kcheck

// The `kcheck-launch:` and `kcheck-options:` comments of a source file.
#pragma once

#include "runtime/common/model/manifest.h"
#include "runtime/common/report/finding.h"

namespace kcheck {

struct Directives {
  // Each covers the text after its colon.
  std::vector<Location> launches;
  std::vector<Location> options;

  std::vector<Location> misspelt;  // Meant as one of those, but not readable as either.
  std::vector<Location> wrapped;   // The rest of one, on the next line.
  std::vector<Location> misplaced; // One that follows other words in its comment.
};

Directives find_directives(const SourceFile &file);

// The text that a location underlines.
std::string_view text_at(const Location &at);
// The build options in that text, up to any comment.
std::vector<std::string> options_at(const Location &at);

} // namespace kcheck

// Puts the text of included files in place of each #include, whichever way conditionals will go.
#pragma once

#include "runtime/common/model/rewrite.h"
#include "runtime/common/report/finding.h"

namespace kcheck {

struct Flattened {
  std::string text;               // With #line, so that every line keeps its file and number.
  std::vector<std::string> files; // That were included.
  // A directive whose file only a preprocessor can tell, such as `#include NAME`. It stays, as does
  // one whose file is not found.
  std::optional<Location> undecided;
};

// Throws a std::exception.
Flattened flatten(const SourceUnit &unit);

// The file as the rewriter reads it, in a form that any driver builds alike: drivers differ in how
// they find includes, and in what they make of quotes and spaces in options.
// Nothing where its includes are past the limits.
std::optional<SourceUnit> plain_unit(const SourceUnit &unit);

} // namespace kcheck

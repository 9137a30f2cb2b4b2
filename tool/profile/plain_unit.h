#pragma once

#include "runtime/common/model/rewrite.h"

namespace kcheck {

// The file as the rewriter reads it, in a form that any driver builds alike: drivers differ in how
// they find includes, and in what they make of quotes and spaces in options.
// Nothing where its includes are past the limits.
std::optional<SourceUnit> plain_unit(const SourceUnit &unit);

} // namespace kcheck

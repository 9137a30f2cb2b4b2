// How Clang is set up to read OpenCL C as a given device does.
#pragma once

#include "runtime/model/rewrite.h"

namespace kcheck::passes {

struct Language {
  std::vector<std::string> arguments; // For `clang -cc1`.
  std::string prelude;                // Read as a system header, ahead of the source.
  bool lacks_generic_space = false;   // In OpenCL C 2.0, where no option turns it off.
};

// Vendors' own built-ins are only in a header that takes ten times as long to read.
enum class Builtins : std::uint8_t { Standard, WithVendors };

// Throws Unsupported for a language that is not OpenCL C.
Language opencl_language(const RewriteRequest &request, const SourceUnit &unit, Builtins builtins);

} // namespace kcheck::passes

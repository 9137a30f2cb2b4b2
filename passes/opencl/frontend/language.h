// How Clang is set up to read OpenCL C as a given device does.
#pragma once

#include "runtime/common/model/rewrite.h"

namespace kcheck::passes {

struct Language {
  std::vector<std::string> arguments; // For `clang -cc1`.
  std::string prelude;                // Read as a system header, ahead of the source.
  bool lacks_generic_space = false;   // In OpenCL C 2.0, where no option turns it off.
  std::vector<DeviceMacro> answers;   // The device's, to `__has_builtin(x)` and the like.
  std::string processor;              // A triple whose built-ins are declared too; may be empty.
};

// Those beyond the standard's, which are declared only for a source that needs them.
struct Builtins {
  bool of_vendors = false; // They are in a header that takes ten times as long to read.
  std::string processor;

  // Adds those that Clang's errors call undeclared. Returns whether there were any.
  bool add_missing(std::string_view errors);
};

// Throws Unsupported for a language that is not OpenCL C.
Language opencl_language(const RewriteRequest &request, const SourceUnit &unit,
                         const Builtins &builtins);

} // namespace kcheck::passes

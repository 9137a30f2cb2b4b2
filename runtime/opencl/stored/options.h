// The build options that a source was instrumented with, against those that it is built with.
#pragma once

#include "runtime/opencl/stored/instrumented_source.h"

#include <span>

namespace kcheck {

using BuildOptions = std::span<const std::string>;

// Directives for the -D and -U among `recorded`. They yield to an application's own -D.
std::string as_definitions(BuildOptions recorded);

// The -cl-* among `recorded` that `given` says nothing about.
std::vector<std::string> options_missing(BuildOptions given, BuildOptions recorded);

// One of `given` that changes what the source means, if there is one.
std::optional<std::string> option_that_differs(BuildOptions given, const Instrumented &source);

} // namespace kcheck

// The build options that a source was instrumented with, against those that it is built with.
#pragma once

#include "runtime/opencl/stored/instrumented_source.h"

#include <span>

namespace kcheck {

using BuildOptions = std::span<const std::string>;

// With each checked source replaced by its original, which any driver can build without options.
// The data stays, so the result reads as `text` does. Throws as read_instrumented() does.
std::string with_originals(std::string_view text);

// The -cl-* among `recorded` that `given` says nothing about.
std::vector<std::string> options_missing(BuildOptions given, BuildOptions recorded);

// One of `given` that changes what the source means, if there is one.
std::optional<std::string> option_that_differs(BuildOptions given, const Instrumented &source);

} // namespace kcheck

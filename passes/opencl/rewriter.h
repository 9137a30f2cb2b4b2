#pragma once

#include "runtime/common/model/rewrite.h"

namespace kcheck::passes {

// Parses, analyses, runs the checks' passes and prints. The same request gives the same result.
RewriteResult rewrite(const RewriteRequest &request);

} // namespace kcheck::passes

#pragma once

#include "runtime/model/rewrite.h"

namespace kcheck {

// Runs kcheck-rewrite; needs no device. Throws a std::exception that says what happened where it
// cannot start or crashes.
RewriteResult run_rewriter(const RewriteRequest &request);

} // namespace kcheck

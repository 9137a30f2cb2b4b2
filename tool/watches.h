#pragma once

#include "runtime/common/model/rewrite.h"
#include "tool/failure.h"

namespace kcheck {

// Why a watch that was not placed shows nothing.
Failure watch_failure(const Watch &watch, const WatchOutcome &outcome);

} // namespace kcheck

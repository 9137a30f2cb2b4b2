#pragma once

#include "runtime/decode/context.h"

namespace kcheck {

// One finding for each cause among a launch's drafts, in their order, with its count in words.
std::vector<Finding> merge_drafts(std::vector<Draft> drafts);

} // namespace kcheck

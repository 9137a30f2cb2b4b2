// Comments such as `// kcheck-ignore: data-race`.
#pragma once

#include "runtime/common/model/rewrite.h"
#include "runtime/common/report/event.h"

namespace kcheck {

// Where comments on the finding's lines name its kind.
std::vector<Location> comments_hiding(const Finding &finding);

// One for each kind named in a comment that can hide a finding of `kernel` under `checks`, and one
// for each comment of the program that has a problem.
std::vector<Suppression> comments_for(const Manifest &manifest, const Kernel &kernel,
                                      const Checks &checks);

} // namespace kcheck

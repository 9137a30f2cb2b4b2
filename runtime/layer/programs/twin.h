// A twin is the checked form of an application's program. The application never sees it.
#pragma once

#include "runtime/launch/plan.h"
#include "runtime/layer/driver.h"
#include "runtime/layer/programs/recipe.h"

#include <atomic>
#include <memory>

namespace kcheck {

struct Twin {
  OwnedProgram program;
  std::string failure; // Why there is no program.
  RewriteResult rewrite;
  LaunchLimits limits; // The user's and the device's.
  // Its program-scope variables are not the original's, so no launch may go to the original.
  bool has_variables = false;
  std::vector<std::atomic<bool>> launched; // For each of the manifest's kernels.
};

std::shared_ptr<Twin> build_twin(cl_context context, cl_device_id device, const Recipe &recipe);

std::string digest_of_includes(const RewriteResult &rewrite);

} // namespace kcheck

// A twin is the checked form of an application's program. The application never sees it.
#pragma once

#include "runtime/opencl/driver.h"
#include "runtime/opencl/programs/recipe.h"
#include "runtime/opencl/programs/tuning.h"
#include "runtime/opencl/programs/variants.h"
#include "runtime/plan/plan.h"

#include <atomic>
#include <memory>

namespace kcheck {

struct Twin {
  OwnedProgram program;
  std::unique_ptr<Tuning> tuning; // Null if `program` is the tuned form.
  std::string failure;            // Why there is no program.
  RewriteResult rewrite;
  std::unique_ptr<Variants> variants; // Null where no launch can be proven.
  LaunchLimits limits;                // The user's and the device's.
  // Its program-scope variables are not the original's, so no launch may go to the original.
  bool has_variables = false;
  // By object: the launches that have exhausted it (see LaunchResults) since an argument was last
  // set. Shared with variants.
  std::shared_ptr<std::vector<std::atomic<unsigned>>> exhaustions;
  std::vector<std::atomic<bool>> launched; // For each of the manifest's kernels.
};

enum class Form : std::uint8_t { Quick, Tuned }; // See tuning.h.

// Sets the rewriter going, and leaves the rest to the function that it returns. That may be called
// once, or dropped.
using PendingTwin = std::function<std::shared_ptr<Twin>(Form)>;
PendingTwin start_twin(cl_context context, cl_device_id device, const Recipe &recipe);

// In its tuned form.
std::shared_ptr<Twin> build_twin(cl_context context, cl_device_id device, const Recipe &recipe);

std::string digest_of_includes(const RewriteResult &rewrite);

} // namespace kcheck

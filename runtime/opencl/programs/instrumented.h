// Sources that `kcheck instrument` wrote. The driver gets their originals, and their stored checked
// forms become twins, so no rewriter is needed.
#pragma once

#include "runtime/opencl/driver.h"
#include "runtime/opencl/programs/recipe.h"

namespace kcheck {

struct StoredTwin {
  Checks checks;                        // For a new rewrite too.
  std::optional<RewriteResult> rewrite; // None where it does not fit the program.
  std::string misfit;                   // Then, why not.
};

bool is_instrumented(const Recipe &recipe);

// Nothing for a program without an instrumented source.
std::optional<StoredTwin> find_stored_twin(const Recipe &recipe, cl_device_id device,
                                           bool driver_cuts_loops);

bool has_rewriter();

// Why a program runs unchecked where there is no rewriter. `failure` is the stored twin's own.
std::string explain_lack_of_rewriter(const std::optional<StoredTwin> &stored,
                                     const std::string &failure);

} // namespace kcheck

// A source that `kcheck instrument` wrote holds its checked form, so no rewriter is needed.
#pragma once

#include "runtime/opencl/driver.h"
#include "runtime/opencl/programs/build_inputs.h"

namespace kcheck {

struct StoredForm {
  Checks checks;                        // For a new rewrite too.
  std::optional<RewriteResult> rewrite; // None where it does not fit the program.
  std::string misfit;                   // Then, why not.
};

bool is_instrumented(const BuildInputs &inputs);

// Nothing for a program without an instrumented source.
std::optional<StoredForm> find_stored_form(const BuildInputs &inputs, cl_device_id device);

bool has_rewriter();

// Why a program runs unchecked where there is no rewriter. `failure` is the stored form's own.
std::string explain_lack_of_rewriter(const std::optional<StoredForm> &stored,
                                     const std::string &failure);

} // namespace kcheck

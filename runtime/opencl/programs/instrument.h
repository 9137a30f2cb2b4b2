// Builds the instrumented form of an application's program.
#pragma once

#include "runtime/core/programs/program.h"
#include "runtime/opencl/driver.h"
#include "runtime/opencl/programs/build_inputs.h"

namespace kcheck {

enum class BuildForm : std::uint8_t { Quick, Tuned }; // See tuning.h.

// Sets the rewriter going, and leaves the rest to the function that it returns. That may be called
// once, or dropped.
using PendingProgram = std::function<std::shared_ptr<InstrumentedProgram>(BuildForm)>;
PendingProgram start_instrumenting(cl_context context, cl_device_id device,
                                   const BuildInputs &inputs);

std::string digest_of_includes(const RewriteResult &rewrite);

} // namespace kcheck

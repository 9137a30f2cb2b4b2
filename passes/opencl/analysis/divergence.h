// Where a barrier could be added to a function, for the advice on a race.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Fills in Site::parting and Site::statement.
void find_divergent_sites(Program &program);

} // namespace kcheck::passes

#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Works out which parts of a launch decide each access's address and each loop's end, so that a
// launch which kcheck guessed is not blamed on the kernel. A condition counts where it limits an
// index or steers an assignment, but not where it only decides whether the code runs at all.
void find_launch_dependence(Program &program);

} // namespace kcheck::passes

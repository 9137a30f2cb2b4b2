// Proofs that each element of a buffer is one work-item's alone, so that it needs no shadow.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// Sets Binding::strides where every access that the kernel makes to an argument is `argument[i]`,
// with one and the same `i` that is linear in the global ids. Whether different work-items then get
// different elements depends on the launch, so the runtime decides.
void find_owned_elements(Program &program, Entry &entry);

} // namespace kcheck::passes

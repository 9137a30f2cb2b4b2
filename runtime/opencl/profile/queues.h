// Under a profile every queue keeps times, which an application that did not ask for them is not
// told.
#pragma once

#include "runtime/opencl/driver.h"

namespace kcheck {

bool is_profiling();

// Counted from 1 in the order of their making.
std::uint64_t number_of_queue(cl_command_queue queue);

void intercept_queues(cl_icd_dispatch &layer);

} // namespace kcheck

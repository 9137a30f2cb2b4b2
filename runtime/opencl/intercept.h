// Each part of the layer enters the calls that it intercepts into the layer's table.
#pragma once

#include "runtime/opencl/driver.h"

namespace kcheck {

void intercept_builds(cl_icd_dispatch &layer);
void intercept_device_queries(cl_icd_dispatch &layer);
void intercept_events(cl_icd_dispatch &layer);
void intercept_extensions(cl_icd_dispatch &layer);
void intercept_file_host(cl_icd_dispatch &layer);
void intercept_instrumented(cl_icd_dispatch &layer); // After the others, whose calls it wraps.
void intercept_kernels(cl_icd_dispatch &layer);
void intercept_launches(cl_icd_dispatch &layer);
void intercept_linked_copies(cl_icd_dispatch &layer);
void intercept_memory(cl_icd_dispatch &layer);
void intercept_memory_objects(cl_icd_dispatch &layer);
void intercept_programs(cl_icd_dispatch &layer);
void intercept_transfers(cl_icd_dispatch &layer);
// Comes last, since it wraps calls that the others have entered.
void intercept_waits(cl_icd_dispatch &layer);

} // namespace kcheck

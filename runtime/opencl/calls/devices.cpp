#include "runtime/opencl/calls/intercept.h"

namespace kcheck {
namespace {

// An application can give a driver no work before it has made one of these two calls.

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count) {
  layer().pocl_workers.settle(platform);
  return driver.clGetDeviceIDs(platform, type, room, devices, count);
}

cl_context create_context_from_type(const cl_context_properties *properties, cl_device_type type,
                                    void(CL_CALLBACK *notify)(const char *, const void *, size_t,
                                                              void *),
                                    void *data, cl_int *status) {
  layer().pocl_workers.settle(nullptr);
  return driver.clCreateContextFromType(properties, type, notify, data, status);
}

} // namespace

void intercept_devices(cl_icd_dispatch &calls) {
  calls.clGetDeviceIDs = get_device_ids;
  calls.clCreateContextFromType = create_context_from_type;
}

} // namespace kcheck

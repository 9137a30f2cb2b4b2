// Explains the limits that a driver would report with an error code, or by crashing.
#pragma once

#include "tool/host/device.h"
#include "tool/launch/launch.h"

namespace kcheck {

// Throws Failure where the device cannot run these launches.
void check_limits(const Device &device, const Manifest &manifest, std::span<const Launch> launches);

// Why the driver refused to enqueue the launch.
std::string explain_refusal(cl_int code, const Device &device, cl_kernel kernel,
                            const Launch &launch);

} // namespace kcheck

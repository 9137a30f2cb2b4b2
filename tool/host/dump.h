// --dump
#pragma once

#include "tool/host/launcher.h"

namespace kcheck {

// Whether `NAME` or `NAME=FILE.npy` names a buffer or an image of the launch.
bool dump_applies(const std::string &request, const Launch &launch);

// Prints or saves what the request names, as it is after the launch.
void dump(const std::string &request, const Launch &launch, Types types, Launcher &launcher);

} // namespace kcheck

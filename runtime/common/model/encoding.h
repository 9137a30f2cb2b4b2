#pragma once

#include "runtime/common/model/manifest.h"

namespace kcheck {

// For recordings. It is slower than encode(), and decode_manifest() reads both.
std::string encode_by_name(const Manifest &manifest);

} // namespace kcheck

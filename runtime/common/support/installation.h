// Where kcheck's parts lie, seen from whichever of bin/kcheck and lib/libkcheck.so is asking.
#pragma once

#include <filesystem>

namespace kcheck {

std::filesystem::path layer_path();
std::filesystem::path rewriter_path();

// Such as 0.1.0.
const char *version();

} // namespace kcheck

// NumPy's .npy files.
#pragma once

#include "tool/launch/values.h"

namespace kcheck {

// The array's numbers in row-major order, converted to the element's scalar. Rows of three are
// padded for 3-vectors, and an opaque element takes the bytes as they are.
// Throws std::runtime_error with the rest of a sentence that starts with the file's name.
std::string decode_npy(std::string_view file, const Element &element);

std::string encode_npy(Scalar scalar, std::span<const std::uint64_t> shape, std::string_view data);

} // namespace kcheck

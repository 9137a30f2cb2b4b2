// NumPy's .npy files.
#pragma once

#include "tool/launch/values.h"

namespace kcheck {

bool is_npy(std::string_view file);

// The array as a buffer of `type`, in row-major order, with each number converted. Rows of three
// are padded for 3-vectors. A record's fields go to a struct's by name, or else in their order.
// Throws std::runtime_error with the rest of a sentence that starts with the file's name.
std::string decode_npy(std::string_view file, Types types, const Type &type);

std::string encode_npy(Scalar scalar, std::span<const std::uint64_t> shape, std::string_view data);

} // namespace kcheck

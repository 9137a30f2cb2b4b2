// What `@FILE` holds: a NumPy array, numbers written as text, or raw bytes.
#pragma once

#include "tool/launch/values.h"

namespace kcheck {

// The bytes of a buffer of `type`. Where the name and the contents leave the format in doubt, the
// file is refused. Throws std::runtime_error with the rest of a sentence that starts with its name.
std::string decode_data(std::string_view name, std::string bytes, Types types, const Type &type);

} // namespace kcheck

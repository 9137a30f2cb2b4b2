// Numbers written as text, as numpy.savetxt, a spreadsheet or a JSON array has them.
#pragma once

#include "tool/launch/values.h"

namespace kcheck {

// The numbers fill the scalars of one element after another, and a struct's fields in their order.
// Throws std::runtime_error with the rest of a sentence that starts with the file's name.
std::string decode_text(std::string_view text, Types types, const Type &type);

} // namespace kcheck

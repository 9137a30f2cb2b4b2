// Applications save their programs' binaries and later submit only those. The layer remembers what
// each binary that it saw leave was made from.
#pragma once

#include "runtime/opencl/programs/program.h"

namespace kcheck {

using Binary = std::span<const unsigned char>;

void remember_binary(Binary binary, const Build &build);
// The units have no names. An unknown binary gives only the reason why it is unchecked.
BuildInputs recall_binary(Binary binary);

} // namespace kcheck

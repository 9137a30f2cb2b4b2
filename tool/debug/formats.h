// gdb's output formats: the `/x` of `print/x`, and the `/8dw` of `x/8dw`.
#pragma once

#include "tool/debug/values.h"

namespace kcheck::debug {

struct Format {
  std::optional<unsigned> count;
  char letter = 0;   // 0: as the type has it.
  unsigned unit = 0; // Bytes. 0: the type's own.
};

// Take the format, if any, off the front. These throw CommandError.
Format take_memory_format(std::string_view &text);
char take_format(std::string_view &text);

std::string formatted_text(View &view, const Value &value, char letter);
// The type that `x` reads memory as, where a pointer has `element`.
unsigned examined_type(Types &types, unsigned element, const Format &format);

} // namespace kcheck::debug

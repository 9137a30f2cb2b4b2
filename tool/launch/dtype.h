// NumPy's description of an array's items, as the header of a .npy file has it.
#pragma once

#include "tool/launch/values.h"

namespace kcheck {

struct StoredNumber : Slot {
  bool is_big_endian = false;
};

struct Dtype {
  std::vector<StoredNumber> numbers; // Two for a complex number, and a string's bytes one by one.
  std::uint64_t size = 0;
  bool is_record = false;
};

// Reads the value of `descr` that `text` starts with. An item is at most `most_bytes`.
// Throws std::runtime_error with the rest of a sentence that starts with the file's name.
Dtype parse_dtype(std::string_view text, std::uint64_t most_bytes);

[[noreturn]] void fail_damaged_npy();

} // namespace kcheck

// The places for numbers in one value of a kernel's type, for filling it from a file.
#pragma once

#include "tool/launch/values.h"

namespace kcheck {

struct Slot {
  std::string field; // Such as `inner.ends`, without subscripts. Empty outside a struct.
  Scalar scalar;
  std::uint64_t offset = 0;
  bool is_spare = false; // The fourth lane of a 3-vector.
};

// In the order of declaration. Empty for a type that is, or holds, one that has only bytes, such
// as a union or void.
std::vector<Slot> slots_of(Types types, const Type &type);

// All of `slots`, or all but the spare ones, whichever are `count`; else none.
std::vector<Slot> slots_for(std::vector<Slot> slots, std::uint64_t count);

} // namespace kcheck

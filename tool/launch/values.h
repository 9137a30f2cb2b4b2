// Values of a kernel's own types: scalars, vectors, arrays, structs and unions.
#pragma once

#include "runtime/common/model/manifest.h"
#include "tool/launch/syntax.h"

#include <span>

namespace kcheck {

using Types = std::span<const Type>;

inline constexpr Scalar byte_scalar{Scalar::Kind::Unsigned, 1};

// One element of a buffer, seen as a run of scalars of one type.
struct Element {
  Scalar scalar = byte_scalar; // A struct is its bytes.
  std::uint64_t scalars = 1;   // 4 for float3.
  bool is_padded = false;      // Every fourth scalar is the unused lane of a 3-vector.
  bool is_opaque = false;      // The scalars are the bytes of a struct, or of void.

  [[nodiscard]] std::uint64_t size() const { return scalars * scalar.size; }
};

Element element_of(Types types, const Type &type);

// The bytes of one value. Throws LineError.
std::string encode_value(Types types, const Type &type, const Value &value);

// As a launch line would give it.
std::string show_value(Types types, const Type &type, const char *bytes);

// The place of one number in a value, for filling that from a file.
struct Slot {
  std::string field; // Such as `inner.ends`, without subscripts. Empty outside a struct.
  Scalar scalar;
  std::uint64_t offset = 0;
  bool is_padding = false; // The fourth lane of a 3-vector.
};

// In the order of declaration. Empty for a type that is, or holds, one that has only bytes, such
// as a union or void.
std::vector<Slot> slots_of(Types types, const Type &type);

// All of `slots`, or all but the padding, whichever are `count`; else none.
std::vector<Slot> slots_for(std::vector<Slot> slots, std::uint64_t count);

} // namespace kcheck

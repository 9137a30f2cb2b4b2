// Values of a kernel's own types: scalars, vectors, arrays, structs and unions.
#pragma once

#include "runtime/common/model/manifest.h"
#include "tool/launch/syntax.h"

#include <span>

namespace kcheck {

using Types = std::span<const Type>;

inline constexpr Scalar byte_scalar{Scalar::Kind::Unsigned, 1};

// What one element of a buffer is to those who fill it scalar by scalar.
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

} // namespace kcheck

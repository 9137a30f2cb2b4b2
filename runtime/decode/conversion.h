// One printf specifier with one argument: whether they fit, and the text that they give.
#pragma once

#include "runtime/common/model/manifest.h"
#include "runtime/decode/format.h"

namespace kcheck {

struct ArgumentShape {
  enum class Kind : std::uint8_t { Signed, Unsigned, Float, Pointer, String, Unprintable };
  Kind kind = Kind::Unprintable;
  unsigned bytes = 0; // Of one lane.
  unsigned lanes = 0; // 0 unless it is a vector.
};

ArgumentShape shape_of(const Manifest &manifest, const PrintArgument &argument);

struct PrintedValue {
  std::vector<std::uint64_t> lanes; // As records.h has them.
  std::string text;
};

bool fits(const Specifier &specifier, const ArgumentShape &shape);

// The specifier closest to `given` that fits. `shape` must be printable.
Specifier nearest_fit(const Specifier &given, const ArgumentShape &shape);

// As C's printf would, where they fit; otherwise the argument's true value.
std::string convert(const Specifier &specifier, const ArgumentShape &shape,
                    const PrintedValue &value);

} // namespace kcheck

// A device's scalars as the host's numbers.
#pragma once

#include "runtime/common/model/manifest.h"

#include <cmath>
#include <cstring>

namespace kcheck {

inline float half_value(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                     : exponent == 0
                         ? fraction * 0x1p-24F
                         : (fraction + 1024) * static_cast<float>(1 << exponent) * 0x1p-25F;
  return bits >> 15 != 0 ? -size : size;
}

// Calls `use` with a zero of the scalar's type, which must not be half.
auto with_scalar_type(Scalar scalar, const auto &use) {
  const bool is_signed = scalar.kind == Scalar::Kind::Signed;
  if (scalar.kind == Scalar::Kind::Float)
    return scalar.size == 4 ? use(float{}) : use(double{});
  if (scalar.size <= 1)
    return is_signed ? use(std::int8_t{}) : use(std::uint8_t{});
  if (scalar.size == 2)
    return is_signed ? use(std::int16_t{}) : use(std::uint16_t{});
  if (scalar.size == 4)
    return is_signed ? use(std::int32_t{}) : use(std::uint32_t{});
  return is_signed ? use(std::int64_t{}) : use(std::uint64_t{});
}

// A long double holds every scalar exactly.
template <typename Real = long double>
Real load_scalar(Scalar scalar, const void *from) {
  const auto load = [from](auto number) {
    std::memcpy(&number, from, sizeof number);
    return number;
  };
  if (scalar.kind == Scalar::Kind::Float && scalar.size == 2)
    return half_value(load(std::uint16_t{}));
  return with_scalar_type(scalar, [&](auto zero) { return static_cast<Real>(load(zero)); });
}

} // namespace kcheck

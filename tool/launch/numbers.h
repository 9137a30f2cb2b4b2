// Single numbers, between text, C++ and the bytes of a little-endian device.
#pragma once

#include "runtime/common/model/manifest.h"
#include "tool/launch/syntax.h"

namespace kcheck {

// `uchar`, `float`
std::string scalar_name(Scalar scalar);
// Rounds to the nearest float of that size.
std::uint64_t float_bits(Scalar scalar, double number);

// These throw LineError where the value is no such number, or does not fit.
std::uint64_t parse_whole(const Value &value);
double parse_real(const Value &value);
void store_written(const Value &value, Scalar scalar, char *to);

// Rounds as NumPy's astype does: to nearest for a float, toward zero for an integer, which wraps.
void store_computed(double number, Scalar scalar, char *to);

// Rounds a float, but fails where an integer would change or a float would overflow.
bool convert(Scalar from_scalar, const char *from, Scalar to_scalar, char *to);

// The shortest text that reads back as the same number.
std::string show_number(Scalar scalar, const char *from);

} // namespace kcheck

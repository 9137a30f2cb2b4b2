// The syntax of OpenCL C's printf formats. Depends on nothing else in kcheck.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

// Wider fields and longer precisions are cut to this, so that no format takes unbounded memory.
inline constexpr unsigned widest_field = 1024;

// %[flags][width][.precision][vN][length]conversion
struct Specifier {
  enum class Takes : unsigned char { Integer, Float, Character, String, Pointer, Unknown };

  std::string flags;
  std::optional<unsigned> width;
  std::optional<unsigned> precision;
  unsigned lanes = 0; // 0 without vN.
  std::string length;
  char conversion = 0;
  unsigned stars = 0; // C's `*` for a width or a precision. Each takes an argument first.

  [[nodiscard]] Takes takes() const;
  // The size that the length names: 1 for hh, 2 for h, 4 for hl or none, 8 for l.
  [[nodiscard]] unsigned bytes() const;
  // Why OpenCL C does not allow it; empty if it does.
  [[nodiscard]] std::string flaw() const;
  [[nodiscard]] std::string spelling() const;
};

struct FormatPiece {
  std::string text; // Printed as it is, or else the specifier as it was written.
  std::optional<Specifier> specifier;
  std::size_t argument = 0; // The specifier's, from 0.
};

struct Format {
  std::vector<FormatPiece> pieces;
  std::size_t arguments = 0;     // How many it takes.
  bool has_lone_percent = false; // A % that no conversion follows, which is kept as text.
};

// Accepts anything, and stops at a null character as printf does.
Format parse_format(std::string_view text);

} // namespace kcheck

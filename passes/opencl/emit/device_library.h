// The part of runtime/device that is printed ahead of a program. Every file there is embedded.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace kcheck::passes {

struct DeviceLibrary {
  std::set<std::string> files; // Those that generated code calls, besides core.cl.
  std::map<std::string, std::uint64_t> macros;

  void define(const std::string &macro, std::uint64_t value = 1) { macros[macro] = value; }

  // Each file comes once, after those that it names in `#include "FILE"` lines. A line right after
  // `#if MACRO` or `#ifdef MACRO` counts only if `macros` has that. One with a path is for C++.
  [[nodiscard]] std::string print() const;
};

} // namespace kcheck::passes

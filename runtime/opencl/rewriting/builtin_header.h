#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

// A driver's copy of Clang's opencl-c.h, which declares some 13,000 overloads of built-in
// functions.
class BuiltinHeader {
public:
  // Keeps the whole header out of a build.
  static constexpr std::string_view option = "-D_OPENCL_H_";

  explicit BuiltinHeader(std::string_view text);

  // To go ahead of a preprocessed `source` that is built with `option`: the header's directives,
  // and every overload of the functions that the source names.
  [[nodiscard]] std::string excerpt_for(std::string_view source) const;

private:
  struct Part {
    std::string function; // Empty for what every source gets.
    std::string text;
  };

  void add(std::string_view function, std::string_view text);

  std::vector<Part> parts_;
};

} // namespace kcheck

// Splits a simulation file into words. An argument's header, `<` to `>`, is one word.
#pragma once

#include "runtime/common/report/finding.h"

namespace kcheck {

class SimulationWords {
public:
  // Throws a std::exception where the file cannot be read.
  explicit SimulationWords(std::string path);

  [[nodiscard]] bool at_end();
  // Throws Failure at the end of the file, saying that it lacks `wanted`.
  std::string_view next(std::string_view wanted);

  // Of the last word.
  [[nodiscard]] Location place() const;
  [[noreturn]] void fail(const std::string &message) const;

private:
  std::string path_;
  std::string text_;
  std::size_t start_ = 0; // Of the last word.
  std::size_t end_ = 0;
  std::size_t position_ = 0;
};

} // namespace kcheck

// Numbers as Oclgrind reads and prints them, which is as C++ streams do.
#pragma once

#include "runtime/common/model/manifest.h"

#include <functional>

namespace kcheck {

struct NumberFormat {
  Scalar scalar;
  bool hex = false;
};

// For `char`, `uint`, `float` and their kin.
std::optional<Scalar> scalar_named(std::string_view name);

// These give the numbers' bytes, or throw std::invalid_argument.
std::string read_numbers(NumberFormat format, std::uint64_t count,
                         const std::function<std::string_view()> &next_word);
// `FIRST:STEP:LAST`, which has to give `count` numbers.
std::string read_number_range(NumberFormat format, std::uint64_t count, std::string_view range);

// A line `  NAME[INDEX] = VALUE` for each number.
std::string show_numbers(NumberFormat format, const std::string &name, std::string_view bytes);

} // namespace kcheck

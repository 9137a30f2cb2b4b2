#pragma once

#include <stdexcept>

namespace kcheck::passes {

// A valid program that kcheck cannot check. The message completes "not checked, because ...".
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace kcheck::passes

// What a work-item holds at one point of a function, on all paths that lead there.
#pragma once

#include "runtime/proof/affine.h"

namespace kcheck::proof {

// A set of bytes, of all private objects laid end to end.
class PrivateBytes {
public:
  void add(std::int64_t begin, std::int64_t end);
  void add(const PrivateBytes &more);
  void remove(std::int64_t begin, std::int64_t end);
  [[nodiscard]] bool has_any(std::int64_t begin, std::int64_t end) const;
  [[nodiscard]] std::int64_t words() const { return std::ssize(words_); }

private:
  std::vector<std::uint64_t> words_;
};

struct State {
  std::vector<Value> variables; // None where the code is not reached.
  PrivateBytes unwritten;       // On some path.

  [[nodiscard]] bool is_reached() const { return !variables.empty(); }
  // The steps that it takes to go through all of it.
  [[nodiscard]] std::int64_t cost() const {
    return std::ssize(variables) / 4 + unwritten.words() / 16;
  }
};

// The current state, and those of the jumps that have yet to reach their targets.
struct Frame {
  State state;
  State breaking;
  State continuing;
  State returning;
  State stopping; // The state after the loop if its guard ends it.

  [[nodiscard]] bool has_jumps() const {
    return breaking.is_reached() || continuing.is_reached() || returning.is_reached();
  }
};

} // namespace kcheck::proof

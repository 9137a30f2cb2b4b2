// Integers as functions of a work-group's place in a box of groups, and of a loop's round.
#pragma once

#include "runtime/common/model/access_ir.h"

#include <array>
#include <optional>

namespace kcheck::proof {

using PerDimension = std::array<std::int64_t, 3>;

// The groups whose id in each dimension is first + stride * h, for each h from 0 to below count.
struct Box {
  PerDimension first{};
  PerDimension stride{1, 1, 1};
  PerDimension count{1, 1, 1};

  [[nodiscard]] std::int64_t groups() const { return count[0] * count[1] * count[2]; }
};

// Thrown where the groups of a box differ in a way that smaller boxes would not.
struct Split {
  std::vector<Box> parts;
};

// steps · h + per_round * round, plus something from low to high. An unsigned 64-bit value is kept
// as a signed one.
struct Value {
  static constexpr std::int64_t limit = std::int64_t{1} << 60; // At it, nothing is known.

  std::int64_t low = -limit;
  std::int64_t high = limit;
  PerDimension steps{};
  std::optional<std::uint32_t> object; // That a pointer points into.
  std::int64_t per_round = 0;
  // It may result from a signed overflow. A compiler assumes there is none, and drops the tests,
  // clamps and masks that only such a value would need.
  bool has_overflowed = false;

  static Value of(std::int64_t number) {
    return -limit < number && number < limit ? Value{number, number} : Value();
  }
  static Value any(const IrNode &type);
  [[nodiscard]] bool is_wild() const { return low <= -limit || high >= limit; }
  [[nodiscard]] bool has_steps() const { return (steps[0] | steps[1] | steps[2] | per_round) != 0; }
  [[nodiscard]] bool is_exact() const { return low == high; }
  [[nodiscard]] bool is_constant() const { return is_exact() && !has_steps(); }
  [[nodiscard]] Value in_round(std::int64_t round) const {
    return {low + per_round * round, high + per_round * round, steps, object, 0, has_overflowed};
  }
  [[nodiscard]] Value overflowed_if(bool may_have) const {
    return {low, high, steps, object, per_round, has_overflowed || may_have};
  }
  friend bool operator==(const Value &, const Value &) = default;
};

enum class Truth : std::uint8_t { No, Yes, Maybe };

// Any of these may throw Split. If a result differs between rounds, they reduce rounds() to end
// before the first that differs, which keeps every earlier result true.
class Arithmetic {
public:
  // `room` is how many more boxes there may be.
  Arithmetic(const Box &box, std::int64_t room) : box_(box), room_(room) {}

  [[nodiscard]] std::int64_t rounds() const { return rounds_; }
  void set_rounds(std::int64_t rounds) { rounds_ = rounds; }

  [[nodiscard]] Value apply(const IrNode &node, const Value &left, const Value &right) const;
  [[nodiscard]] Value fitted(const Value &value, const IrNode &type) const;
  [[nodiscard]] Truth is_zero(const Value &value) const;

  // Without steps: all that it can be anywhere in the box.
  [[nodiscard]] Value flat(const Value &value) const;
  [[nodiscard]] Value in_any_round(const Value &value) const;
  [[nodiscard]] Value either(const Value &one, const Value &other) const;
  [[nodiscard]] bool contains(const Value &outer, const Value &inner) const {
    return either(outer, inner) == outer;
  }

private:
  [[nodiscard]] Value sum(const Value &left, const Value &right, std::int64_t sign = 1) const;
  [[nodiscard]] Value scaled(const Value &value, std::int64_t factor) const;
  [[nodiscard]] Value product(const Value &left, const Value &right) const;
  [[nodiscard]] Truth is_negative(const Value &value) const;
  [[nodiscard]] Truth is_negative_at_first(const Value &value) const;
  [[nodiscard]] Truth less(const Value &left, const Value &right, const IrNode &type) const;
  [[nodiscard]] Value quotient(const Value &value, std::int64_t divisor) const;
  [[nodiscard]] Value remainder(const Value &value, std::int64_t divisor) const;
  [[nodiscard]] Value divided(const IrNode &node, const Value &left, const Value &right) const;
  [[nodiscard]] Value masked(const Value &value, std::int64_t mask, const IrNode &type) const;
  [[nodiscard]] Value bitwise(const IrNode &node, const Value &left, const Value &right) const;
  [[nodiscard]] Value extreme(const IrNode &node, const Value &left, const Value &right) const;
  [[nodiscard]] Value compared(const IrNode &node, const Value &left, const Value &right) const;
  [[nodiscard]] Value unfitted(const IrNode &node, const Value &left, const Value &right) const;

  Box box_;
  std::int64_t room_;
  mutable std::int64_t rounds_ = 1;
};

} // namespace kcheck::proof

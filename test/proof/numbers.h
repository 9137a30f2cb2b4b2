// Random numbers, and what C makes of them.
#pragma once

#include "runtime/common/model/access_ir.h"

#include <algorithm>
#include <random>

namespace kcheck::proof {

using Op = IrNode::Op;
using Number = std::int64_t; // As in Value, an unsigned 64-bit one is kept as signed.
using Bits = std::uint64_t;

class Dice {
public:
  explicit Dice(Bits seed) : engine_(seed) {}

  Number within(Number low, Number high) {
    return low + static_cast<Number>(engine_() % static_cast<Bits>(high - low + 1));
  }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[engine_() % choices.size()];
  }
  Number favouring_ends(Number low, Number high) { return pick({low, high, within(low, high)}); }
  // Small, or near a power of two at which something changes.
  Number number() {
    const Number power = Number{1} << pick({3, 4, 7, 8, 15, 16, 23, 24, 31, 32, 59, 60, 62});
    return pick({within(0, 9), within(0, 40), within(-9, 300), power + within(-2, 1),
                 within(-1, 1) - power});
  }

private:
  std::mt19937_64 engine_;
};

inline Number cast(Bits bits, const IrNode &type) {
  const int spare = 64 - type.bits;
  return type.is_signed != 0 ? static_cast<Number>(bits << spare) >> spare
                             : static_cast<Number>(bits << spare >> spare);
}

// Overflow wraps, as it mostly does on a device. A divisor of 0 gives 0.
inline Number in_c(const IrNode &node, Number left, Number right) {
  __extension__ using Wide = __int128;
  const auto widened = [&](Number n) {
    return node.is_signed != 0 ? Wide{n} : Wide{static_cast<Bits>(n)};
  };
  const Wide a = widened(left);
  const Wide b = widened(right);
  const IrNode narrow{.bits = 24, .is_signed = node.is_signed};
  const auto shift = static_cast<int>(right & (node.bits - 1));
  const std::pair<Op, Wide> results[] = {
      {Op::Add, a + b},
      {Op::Subtract, a - b},
      {Op::Multiply, static_cast<Bits>(left) * static_cast<Bits>(right)},
      {Op::Multiply24, Wide{cast(left, narrow)} * cast(right, narrow)},
      {Op::Divide, b != 0 ? a / b : 0},
      {Op::Remainder, b != 0 ? a % b : 0},
      {Op::ShiftLeft, static_cast<Bits>(left) << shift},
      {Op::ShiftRight, a >> shift},
      {Op::And, a & b},
      {Op::Or, a | b},
      {Op::Xor, a ^ b},
      {Op::Min, std::min(a, b)},
      {Op::Max, std::max(a, b)},
      {Op::Less, a < b ? 1 : 0},
      {Op::Equal, a == b ? 1 : 0}};
  const auto *result = std::ranges::find(results, node.op, &std::pair<Op, Wide>::first);
  return cast(static_cast<Bits>(result->second), node);
}

} // namespace kcheck::proof

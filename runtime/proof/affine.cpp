#include "runtime/proof/affine.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

namespace kcheck::proof {
namespace {

using Op = IrNode::Op;
__extension__ using Wide = __int128;

constexpr int int_bits = 32;

Value between(Wide low, Wide high) {
  if (low <= -Value::limit || high >= Value::limit)
    return {};
  return {static_cast<std::int64_t>(low), static_cast<std::int64_t>(high)};
}

Value truth_value(Truth truth) { return {truth == Truth::Yes ? 1 : 0, truth == Truth::No ? 0 : 1}; }

Truth is_below_zero(std::int64_t low, std::int64_t high) {
  return high < 0 ? Truth::Yes : low >= 0 ? Truth::No : Truth::Maybe;
}

// The first number below `count` at which a monotonic verdict is not as at 0; else `count`.
std::int64_t first_change(std::int64_t count, const auto &verdict_at) {
  const Truth first = verdict_at(0);
  std::int64_t same = 0;
  std::int64_t differs = count - 1;
  if (verdict_at(differs) == first)
    return count;
  while (differs - same > 1) {
    const std::int64_t middle = std::midpoint(same, differs);
    (verdict_at(middle) == first ? same : differs) = middle;
  }
  return differs;
}

std::int64_t ones_covering(std::int64_t number) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(number) + 1) - 1);
}

// Narrower types are worked on as int, and cut down afterwards.
bool may_overflow(const IrNode &node) {
  return node.is_signed != 0 && node.bits >= int_bits && node.op >= Op::Add &&
         node.op <= Op::Multiply24;
}

// The low bits of an overflow are as good as any others.
bool keeps_low_bits(const IrNode &node, const Value &mask) {
  return node.op == Op::And && mask.is_constant() && mask.low >= 0 &&
         mask.low < std::int64_t{1} << (int_bits - 2);
}

Split cut_at(const Box &box, std::size_t d, std::int64_t h) {
  Split split{{box, box}};
  split.parts[0].count[d] = h;
  split.parts[1].count[d] -= h;
  split.parts[1].first[d] += box.stride[d] * h;
  return split;
}

Split dealt_out(const Box &box, std::size_t d, std::int64_t period) {
  Split split;
  for (std::int64_t h = 0; h < std::min(period, box.count[d]); ++h) {
    Box &part = split.parts.emplace_back(box);
    part.first[d] += box.stride[d] * h;
    part.count[d] = (box.count[d] - h + period - 1) / period;
    part.stride[d] *= part.count[d] > 1 ? period : 1;
  }
  return split;
}

} // namespace

Value Value::any(const IrNode &type) {
  if (type.bits == 0 || type.bits == 64)
    return {};
  const std::int64_t span = std::int64_t{1} << type.bits;
  return type.is_signed != 0 ? Value{-span / 2, span / 2 - 1} : Value{0, span - 1};
}

Value Arithmetic::flat(const Value &value) const {
  if (!value.has_steps())
    return value;
  Wide low = value.low;
  Wide high = value.high;
  for (std::size_t d = 0; d < value.steps.size(); ++d)
    (value.steps[d] < 0 ? low : high) += Wide{value.steps[d]} * (box_.count[d] - 1);
  (value.per_round < 0 ? low : high) += Wide{value.per_round} * (rounds_ - 1);
  Value result = between(low, high);
  result.object = value.object;
  return result.overflowed_if(value.has_overflowed);
}

Value Arithmetic::in_any_round(const Value &value) const {
  if (value.per_round == 0)
    return value;
  if (const Value range = flat(value); range.is_wild())
    return range;
  return either(value.in_round(0), value.in_round(rounds_ - 1));
}

Value Arithmetic::either(const Value &one, const Value &other) const {
  const bool has_overflowed = one.has_overflowed || other.has_overflowed;
  if (one.object != other.object)
    return {.has_overflowed = has_overflowed};
  if (one.steps != other.steps)
    return either(flat(one), flat(other));
  if (one.per_round != other.per_round)
    return either(in_any_round(one), in_any_round(other));
  return {std::min(one.low, other.low),
          std::max(one.high, other.high),
          one.steps,
          one.object,
          one.per_round,
          has_overflowed};
}

Value Arithmetic::sum(const Value &left, const Value &right, std::int64_t sign) const {
  if (left.is_wild() || right.is_wild())
    return {};
  Value result = sign > 0 ? between(left.low + right.low, left.high + right.high)
                          : between(left.low - right.high, left.high - right.low);
  for (std::size_t d = 0; d < result.steps.size(); ++d)
    result.steps[d] = left.steps[d] + sign * right.steps[d];
  result.per_round = left.per_round + sign * right.per_round;
  return flat(result).is_wild() || result.is_wild() || Value::of(result.per_round).is_wild()
             ? Value()
             : result;
}

Value Arithmetic::scaled(const Value &value, std::int64_t factor) const {
  const Value range = flat(value);
  const auto ends = [&](const Value &of) {
    return factor < 0 ? between(Wide{of.high} * factor, Wide{of.low} * factor)
                      : between(Wide{of.low} * factor, Wide{of.high} * factor);
  };
  const Value round = between(Wide{value.per_round} * factor, Wide{value.per_round} * factor);
  if (range.is_wild() || ends(range).is_wild() || round.is_wild())
    return {};
  Value result = ends(value);
  result.per_round = round.low;
  for (std::size_t d = 0; d < result.steps.size(); ++d)
    result.steps[d] = value.steps[d] * factor;
  return result;
}

Value Arithmetic::product(const Value &left, const Value &right) const {
  if (left.is_constant() || right.is_constant())
    return right.is_constant() ? scaled(left, right.low) : scaled(right, left.low);
  const Value factor = flat(right);
  return factor.is_wild() ? Value()
                          : either(scaled(flat(left), factor.low), scaled(flat(left), factor.high));
}

// Where that depends on the group alone, the box is cut along the dimension that matters most.
Truth Arithmetic::is_negative(const Value &value) const {
  const Value range = flat(value);
  const Truth whole = is_below_zero(range.low, range.high);
  if (whole != Truth::Maybe || range.is_wild())
    return whole;
  if (value.per_round != 0)
    return is_negative_at_first(value);
  if (!value.is_exact() || room_ < 1)
    return whole;
  const auto reach = [&](std::size_t d) { return value.steps[d] * (box_.count[d] - 1); };
  const std::size_t d = std::max({0U, 1U, 2U}, [&](unsigned a, unsigned b) {
    return std::abs(reach(a)) < std::abs(reach(b));
  });
  const auto at = [&](std::int64_t h) {
    const std::int64_t moved = value.steps[d] * h;
    return is_below_zero(range.low - std::min<std::int64_t>(reach(d), 0) + moved,
                         range.high - std::max<std::int64_t>(reach(d), 0) + moved);
  };
  const std::int64_t differs = first_change(box_.count[d], at);
  if (differs == box_.count[d])
    return Truth::Maybe;
  throw cut_at(box_, d, differs);
}

Truth Arithmetic::is_negative_at_first(const Value &value) const {
  const Value first = flat(value.in_round(0));
  const auto at = [&](std::int64_t round) {
    return is_below_zero(first.low + value.per_round * round, first.high + value.per_round * round);
  };
  rounds_ = first_change(rounds_, at);
  return at(0);
}

Truth Arithmetic::is_zero(const Value &value) const {
  if (value.object)
    return Truth::No;
  const Truth below = is_negative(value);
  const Truth at_most = below == Truth::Yes ? below : is_negative(sum(value, Value::of(-1)));
  if (below == Truth::Yes || at_most == Truth::No)
    return Truth::No;
  return below == Truth::No && at_most == Truth::Yes ? Truth::Yes : Truth::Maybe;
}

Truth Arithmetic::less(const Value &left, const Value &right, const IrNode &type) const {
  if (type.bits == 64 && type.is_signed == 0) {
    const Truth left_is_huge = is_negative(left);
    const Truth right_is_huge = is_negative(right);
    if (left_is_huge == Truth::Maybe || right_is_huge == Truth::Maybe)
      return Truth::Maybe;
    if (left_is_huge != right_is_huge)
      return right_is_huge;
  }
  return is_negative(sum(left, right, -1));
}

// An unsigned value wraps round. A signed one that overflows may become anything.
Value Arithmetic::fitted(const Value &value, const IrNode &type) const {
  if (type.bits == 64)
    return value.overflowed_if(value.is_wild() && may_overflow(type));
  const Value all = Value::any(type).overflowed_if(may_overflow(type) ||
                                                   (value.has_overflowed && type.bits >= int_bits));
  if (value.per_round != 0) // Rounds in which it starts to overflow are dropped.
    std::ignore =
        is_negative(sum(value, Value::of(value.per_round < 0 ? all.low : all.high + 1), -1));
  const Value range = flat(value);
  if (all.low <= range.low && range.high <= all.high && !all.is_wild())
    return value;
  const std::int64_t span = all.high - all.low + 1;
  if (all.is_wild() || all.has_overflowed || range.is_wild() || range.high - range.low >= span ||
      (type.is_signed != 0 && type.op != Op::Convert))
    return all;
  const Value wrapped = sum(value, Value::of((range.low - all.low) & -span), -1);
  return is_negative(sum(wrapped, Value::of(all.high + 1), -1)) == Truth::Yes ? wrapped : all;
}

// Of a value that is not negative, by a divisor that is positive.
Value Arithmetic::quotient(const Value &value, std::int64_t divisor) const {
  const Value range = flat(value);
  const Value rough{range.low / divisor, range.high / divisor};
  if (rough.is_exact() || !value.is_exact() || value.per_round % divisor != 0)
    return rough;
  Value result = Value::of(value.low / divisor);
  result.per_round = value.per_round / divisor;
  for (std::size_t d = 0; d < value.steps.size(); ++d) {
    result.steps[d] = value.steps[d] / divisor;
    if (value.steps[d] % divisor == 0)
      continue;
    // Either the groups that are a period apart go together, or those with the same quotient.
    const std::int64_t period = divisor / std::gcd(divisor, value.steps[d]);
    const std::int64_t quotients = rough.high - rough.low + 1;
    if (std::min(period, box_.count[d]) <= std::min(quotients, room_))
      throw dealt_out(box_, d, period);
    if (quotients <= room_)
      std::ignore = is_negative(sum(value, Value::of((rough.low + 1) * divisor), -1));
    return rough;
  }
  return result;
}

Value Arithmetic::remainder(const Value &value, std::int64_t divisor) const {
  const Value whole = quotient(value, divisor);
  return whole.is_exact() ? sum(value, scaled(whole, divisor), -1) : Value{0, divisor - 1};
}

Value Arithmetic::divided(const IrNode &node, const Value &left, const Value &right) const {
  const bool is_unsigned = node.is_signed == 0;
  const Value divisor = flat(right);
  if (divisor.low <= 0 || divisor.is_wild())
    return {};
  if (left.is_constant() && right.is_constant() && (left.low >= 0 || !is_unsigned))
    return Value::of(node.op == Op::Divide ? left.low / right.low : left.low % right.low);
  if (flat(left).is_wild() || is_negative(left) != Truth::No)
    return node.op == Op::Divide ? Value()
                                 : Value{is_unsigned ? 0 : 1 - divisor.high, divisor.high - 1};
  if (!right.is_constant())
    return {0, node.op == Op::Divide ? flat(left).high / divisor.low : divisor.high - 1};
  return node.op == Op::Divide ? quotient(left, right.low) : remainder(left, right.low);
}

Value Arithmetic::masked(const Value &value, std::int64_t mask, const IrNode &type) const {
  if (value.is_constant())
    return Value::of(value.low & mask);
  if (flat(value).is_wild() || is_negative(value) != Truth::No)
    return mask >= 0 ? Value{0, mask} : Value();
  const std::int64_t cleared =
      type.bits == 64 || type.is_signed != 0 ? ~mask : ~mask & Value::any(type).high;
  if (mask < 0 || (cleared >= 0 && cleared < mask)) {
    const Value rest = masked(value, cleared, type);
    return rest.is_exact() ? sum(value, rest, -1) : Value{0, flat(value).high};
  }
  const std::int64_t ones = ones_covering(mask);
  const Value low_bits = remainder(value, ones + 1);
  if (mask == ones || low_bits.is_constant())
    return mask == ones ? low_bits : Value::of(low_bits.low & mask);
  return {0, mask};
}

Value Arithmetic::bitwise(const IrNode &node, const Value &left, const Value &right) const {
  if (left.is_constant() && !right.is_constant())
    return bitwise(node, right, left);
  if (right.is_constant()) {
    const Value shared = masked(left, right.low, node);
    if (node.op == Op::And)
      return shared;
    if (shared.is_exact())
      return sum(sum(left, right), scaled(shared, node.op == Op::Or ? 1 : 2), -1);
  }
  const Value one = flat(left);
  const Value other = flat(right);
  if (one.low < 0 || other.low < 0 || one.is_wild() || other.is_wild())
    return {};
  return between(0, node.op == Op::And ? std::min(one.high, other.high)
                                       : ones_covering(std::max(one.high, other.high)));
}

Value Arithmetic::extreme(const IrNode &node, const Value &left, const Value &right) const {
  const Truth is_less = less(left, right, node);
  if (is_less != Truth::Maybe)
    return (is_less == Truth::Yes) == (node.op == Op::Min) ? left : right;
  const Value one = flat(left);
  const Value other = flat(right);
  if (one.is_wild() || other.is_wild() || (node.is_signed == 0 && (one.low < 0 || other.low < 0)))
    return {};
  return node.op == Op::Min ? Value{std::min(one.low, other.low), std::min(one.high, other.high)}
                            : Value{std::max(one.low, other.low), std::max(one.high, other.high)};
}

Value Arithmetic::compared(const IrNode &node, const Value &left, const Value &right) const {
  if (left.object != right.object) {
    const bool is_null_test =
        node.op == Op::Equal && (left == Value::of(0) || right == Value::of(0));
    return truth_value(is_null_test ? Truth::No : Truth::Maybe);
  }
  return truth_value(node.op == Op::Less ? less(left, right, node) : is_zero(sum(left, right, -1)));
}

Value Arithmetic::unfitted(const IrNode &node, const Value &left, const Value &right) const {
  switch (node.op) {
  case Op::Add:
  case Op::Subtract:
    return sum(left, right, node.op == Op::Add ? 1 : -1);
  case Op::Multiply24: {
    const Value allowed = Value::any({.bits = 24, .is_signed = node.is_signed});
    return either(either(flat(left), flat(right)), allowed) == allowed ? product(left, right)
                                                                       : Value();
  }
  case Op::Multiply:
    return product(left, right);
  case Op::Divide:
  case Op::Remainder:
    return divided(node, left, right);
  case Op::ShiftLeft:
  case Op::ShiftRight: {
    const std::int64_t shift = right.low & (node.bits - 1);
    if (!right.is_constant() ||
        Value::of(std::int64_t{1} << std::min<std::int64_t>(shift, 62)).is_wild())
      return {};
    if (node.op == Op::ShiftLeft)
      return scaled(left, std::int64_t{1} << shift);
    return !flat(left).is_wild() && is_negative(left) == Truth::No
               ? quotient(left, std::int64_t{1} << shift)
               : Value();
  }
  case Op::Min:
  case Op::Max:
    return extreme(node, left, right);
  default:
    return bitwise(node, left, right);
  }
}

Value Arithmetic::apply(const IrNode &node, const Value &left, const Value &right) const {
  if (node.op == Op::Less || node.op == Op::Equal)
    return compared(node, left, right);
  const bool has_overflowed = (left.has_overflowed && !keeps_low_bits(node, right)) ||
                              (right.has_overflowed && !keeps_low_bits(node, left));
  Value result = has_overflowed ? Value::any(node).overflowed_if(true)
                                : fitted(unfitted(node, left, right), node);
  result.object = left.object;
  return result;
}

} // namespace kcheck::proof

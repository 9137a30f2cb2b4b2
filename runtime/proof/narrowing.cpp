// What a test tells about a value that is known only as a range: inside `if (x < n)`, x is below n.
#include "runtime/proof/interpreter.h"

#include <algorithm>

namespace kcheck::proof {
namespace {

constexpr unsigned deepest_peek = 8;

} // namespace

std::vector<const IrNode *> Interpreter::assignments_in(std::vector<Node> pending) {
  std::vector<const IrNode *> assignments;
  std::int64_t visited = 0;
  for (; !pending.empty(); ++visited) {
    const IrNode &node = nodes_[pending.back()];
    pending.pop_back();
    if (node.op == Op::Assign)
      assignments.push_back(&node);
    for (const Node operand :
         {node.a, node.op == Op::Below || node.op == Op::NonZero ? 0 : node.b, node.c})
      if (operand != 0)
        pending.push_back(operand);
  }
  launch_.spend(visited / 4);
  return assignments;
}

// The value of a node that assigns nothing, without its effects.
Value Interpreter::peek(Node index, unsigned depth) {
  while (nodes_[index].op == Op::Then)
    index = nodes_[index].b;
  const IrNode &node = nodes_[index];
  launch_.spend(1);
  if (node.op <= Op::Address)
    return evaluate(index);
  if (node.op >= Op::Choose || depth == deepest_peek)
    return Value::any(node);
  const Value left = peek(node.a, depth + 1);
  if (node.op == Op::Query)
    return query(static_cast<IrQuery>(node.number), left);
  return node.op == Op::Convert ? arithmetic_.fitted(left, node)
                                : arithmetic_.apply(node, left, peek(node.b, depth + 1));
}

void Interpreter::assume(Node test, bool holds) {
  if (nodes_[test].op == Op::Unknown || !assignments_in({test}).empty())
    return;
  const auto is_surely = [&](Node index, bool truth) {
    return nodes_[index].op == Op::Number && (nodes_[index].number != 0) == truth;
  };
  for (std::vector pending{std::pair(test, holds)}; !pending.empty();) {
    const IrNode &node = nodes_[pending.back().first];
    const bool truth = pending.back().second;
    pending.pop_back();
    if (node.op == Op::Then) {
      pending.emplace_back(node.b, truth);
    } else if (node.op == Op::Choose && is_surely(node.c, !truth)) {
      pending.insert(pending.end(), {{node.b, truth}, {node.a, true}});
    } else if (node.op == Op::Choose && is_surely(node.b, !truth)) {
      pending.insert(pending.end(), {{node.c, truth}, {node.a, false}});
    } else if (node.op == (truth ? Op::And : Op::Or)) {
      pending.insert(pending.end(), {{node.b, truth}, {node.a, truth}});
    } else if (node.op == Op::Less) {
      assume_order(node, truth ? node.a : node.b, truth ? node.b : node.a, truth ? 1 : 0);
    } else if (node.op == Op::Equal) {
      if (is_surely(node.b, false))
        pending.emplace_back(node.a, !truth);
      assume_equality(node, truth);
    }
  }
}

// Unequal values narrow only where one is a constant at the end of the other's range: `x != -1`.
void Interpreter::assume_equality(const IrNode &node, bool holds) {
  for (const auto &[one, other] : {std::pair(node.a, node.b), std::pair(node.b, node.a)}) {
    Value range = arithmetic_.flat(peek(one));
    const Value known = arithmetic_.flat(peek(other));
    if (range.object != known.object || known.is_wild())
      continue;
    if (holds) {
      range = {std::max(range.low, known.low), std::min(range.high, known.high)};
    } else if (known.is_exact()) {
      range.low += range.low == known.low ? 1 : 0;
      range.high -= range.high == known.low ? 1 : 0;
    }
    narrow(one, range);
  }
}

// That `large` is at least `gap` more than `small`.
void Interpreter::assume_order(const IrNode &type, Node small, Node large, std::int64_t gap) {
  Value below = arithmetic_.flat(peek(small));
  Value above = arithmetic_.flat(peek(large));
  if (below.object != above.object)
    return;
  if (type.bits == 64 && type.is_signed == 0) { // What seems negative is huge.
    if (above.low < 0)
      return;
    below.low = std::max<std::int64_t>(below.low, 0);
  }
  if (above.high < Value::limit)
    below.high = std::min(below.high, above.high - gap);
  if (below.low > -Value::limit)
    above.low = std::max(above.low, below.low + gap);
  narrow(small, below);
  narrow(large, above);
}

// Does nothing unless the node is a variable, through conversions that keep `range` as it is.
void Interpreter::narrow(Node index, const Value &range) {
  for (unsigned bits = 64;;) {
    while (nodes_[index].op == Op::Then)
      index = nodes_[index].b;
    const IrNode &node = nodes_[index];
    const Value all = Value::any(node);
    if (node.bits == 0 || node.bits > bits || range.low < all.low || range.high > all.high)
      return;
    if (node.op != Op::Convert)
      break;
    bits = node.bits;
    index = node.a;
  }
  if (nodes_[index].op != Op::Variable)
    return;
  // To know how a value moves with the group is worth more than a tighter range.
  Value &value = frame_.state.variables[nodes_[index].number];
  const Value common{
      std::max(value.low, range.low), std::min(value.high, range.high), {}, value.object};
  if (!value.has_steps() && !value.has_overflowed && common.low <= common.high &&
      common.low < Value::limit && common.high > -Value::limit)
    value = common;
}

} // namespace kcheck::proof

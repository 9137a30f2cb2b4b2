// Holds the proofs' arithmetic to C's, and their footprints to a count of every byte.
#include "runtime/proof/footprints.h"
#include "test/proof/numbers.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

namespace kcheck::proof {
namespace {

// A leaf is steps · id plus something from low to high. All operands are converted to the type.
struct Expression {
  IrNode node;
  Value leaf;
  std::vector<Expression> operands;
};

Expression random_expression(Dice &dice, int depth) {
  Expression made{{.bits = dice.pick<std::uint8_t>({8, 16, 32, 32, 32, 64, 64}),
                   .is_signed = dice.pick<std::uint16_t>({0, 1})}};
  if (depth <= 0) {
    made.leaf = Value::of(dice.number());
    if (made.leaf.is_wild() || std::abs(made.leaf.low) > Value::limit / 2 || dice.within(0, 1) == 0)
      return made;
    made.leaf.high += dice.pick<Number>({0, 0, 0, 0, 1, 7, 300});
    for (Number &step : made.leaf.steps)
      step = dice.pick<Number>({0, 0, 0, 1, 1, 16, dice.within(-9, 9), 1 << 20});
    return made;
  }
  made.node.op = static_cast<Op>(dice.within(Number(Op::Add), Number(Op::Choose)));
  // C promotes the operands of these.
  if (made.node.op >= Op::Multiply && made.node.op <= Op::Xor)
    made.node.bits =
        made.node.op == Op::Multiply24 ? 32 : std::max<std::uint8_t>(made.node.bits, 32);
  made.operands.push_back(random_expression(dice, depth - 1));
  for (int more = made.node.op == Op::Choose ? 2 : 1; more > 0; --more)
    made.operands.push_back(random_expression(dice, dice.pick({0, 0, depth - 1})));
  return made;
}

// The group's place in the box, if it is there.
std::optional<PerDimension> place_in(const Box &box, const PerDimension &id) {
  PerDimension place{};
  for (std::size_t d = 0; d < id.size(); ++d) {
    place[d] = (id[d] - box.first[d]) / box.stride[d];
    if (id[d] != box.first[d] + place[d] * box.stride[d] || place[d] < 0 ||
        place[d] >= box.count[d])
      return std::nullopt;
  }
  return place;
}

Number dot(const PerDimension &a, const PerDimension &b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// Evaluates for a whole box and for one group in it, side by side.
struct Trial {
  struct Both {
    Value value;
    Number number = 0;
  };

  Both checked(const Value &value, Number number, const IrNode &node) {
    const auto holds = [number](const Value &range, Number moved) {
      return (range.low <= -Value::limit || range.low + moved <= number) &&
             (range.high >= Value::limit || number <= range.high + moved);
    };
    const Truth is_zero = arithmetic.is_zero(value);
    if (!holds(value, dot(value.steps, place)) || !holds(arithmetic.flat(value), 0) ||
        is_zero == (number == 0 ? Truth::No : Truth::Yes))
      ADD_FAILURE() << "operation " << int(node.op) << " on " << int(node.bits) << " bits, signed "
                    << node.is_signed << ", gives " << number << ", against " << value.low << " to "
                    << value.high << " moved by " << dot(value.steps, place);
    return {value, number};
  }

  Both leaf(Value value) {
    const Number number = value.is_wild()
                              ? dice.number()
                              : dice.favouring_ends(value.low, value.high) + dot(value.steps, id);
    value.low += dot(value.steps, box.first);
    value.high += dot(value.steps, box.first);
    for (std::size_t d = 0; d < id.size(); ++d)
      value.steps[d] *= box.count[d] > 1 ? box.stride[d] : 0;
    return {value, number};
  }

  Both run(const Expression &expression) {
    if (expression.operands.empty())
      return leaf(expression.leaf);
    const IrNode &node = expression.node;
    const IrNode convert{.op = Op::Convert, .bits = node.bits, .is_signed = node.is_signed};
    std::vector<Both> of;
    for (const Expression &operand : expression.operands) {
      const Both raw = run(operand);
      of.push_back(
          checked(arithmetic.fitted(raw.value, convert), cast(raw.number, convert), convert));
    }
    if (node.op == Op::Choose)
      return checked(arithmetic.either(of[1].value, of[2].value),
                     of[of[0].number != 0 ? 1 : 2].number, node);
    return checked(arithmetic.apply(node, of[0].value, of[1].value),
                   in_c(node, of[0].number, of[1].number), node);
  }

  Dice &dice;
  Box box;
  PerDimension id;
  PerDimension place;
  Arithmetic arithmetic;
};

struct Tally {
  int trials = 0;
  int splits = 0;
  int exact = 0;
};

void follow(const Expression &expression, const Box &box, const PerDimension &id, Number room,
            Dice &dice, Tally &tally) try {
  Trial trial{dice, box, id, place_in(box, id).value_or(PerDimension()), {box, room}};
  tally.exact += trial.run(expression).value.is_exact() ? 1 : 0;
  ++tally.trials;
} catch (const Split &split) {
  ++tally.splits;
  Number groups = 0;
  for (const Box &part : split.parts) {
    ASSERT_GT(std::ranges::min(part.count), 0);
    groups += part.groups();
  }
  const auto has_group = [&](const Box &part) { return place_in(part, id).has_value(); };
  const Number added = std::ssize(split.parts) - 1;
  ASSERT_TRUE(groups == box.groups() && 0 < added && added <= room);
  ASSERT_EQ(std::ranges::count_if(split.parts, has_group), 1);
  follow(expression, *std::ranges::find_if(split.parts, has_group), id, room - added, dice, tally);
}

TEST(Arithmetic, ContainsWhatCComputes) {
  Tally tally;
  for (Bits seed = 0; seed < 30'000; ++seed) {
    Dice dice(seed);
    const Expression expression = random_expression(dice, dice.pick({1, 2, 3}));
    Box box;
    for (Number &count : box.count)
      count = dice.pick<Number>({1, 1, 2, dice.within(3, 40), 5000});
    for (int sample = 0; sample < 4; ++sample) {
      PerDimension id{};
      for (std::size_t d = 0; d < id.size(); ++d)
        id[d] = dice.favouring_ends(0, box.count[d] - 1);
      follow(expression, box, id, dice.pick<Number>({0, 3, 128}), dice, tally);
    }
    ASSERT_FALSE(HasFailure()) << "seed " << seed;
  }
  // To know nothing would be right too.
  EXPECT_GT(tally.exact, tally.trials / 4);
  EXPECT_GT(tally.splits, tally.trials / 10);
}

// Who touches each byte. A footprint counts as one accessor for each group in its box.
class Bytes {
public:
  void add(std::size_t index, const Footprint &footprint, Stretch stretch, bool is_write) {
    const PerDimension &count = footprint.box.count;
    for (Number group = 0; group < footprint.box.groups(); ++group) {
      const Number moved = dot(footprint.steps, {group % count[0], group / count[0] % count[1],
                                                 group / count[0] / count[1]});
      for (Number byte = stretch.begin + moved; byte < stretch.end + moved; ++byte) {
        accessors_[byte].emplace(index, group);
        if (is_write)
          written.insert(byte);
      }
    }
  }
  [[nodiscard]] bool conflict() const {
    return std::ranges::any_of(written,
                               [&](Number byte) { return accessors_.at(byte).size() > 1; });
  }

  std::set<Number> written;

private:
  std::map<Number, std::set<std::pair<std::size_t, Number>>> accessors_;
};

std::set<Number> bytes_in(const Stretches &stretches) {
  std::set<Number> bytes;
  for (const Stretch &stretch : stretches)
    for (Number byte = stretch.begin; byte < stretch.end; ++byte)
      bytes.insert(byte);
  return bytes;
}

// Such a read is taken for a conflict, which costs a proof and hides nothing.
bool reads_across_own_edge(const Footprint &footprint) {
  const std::set<Number> written = bytes_in(footprint.writes);
  return std::ranges::any_of(footprint.reads, [&](const Stretch &read) {
    const Number inside =
        std::distance(written.lower_bound(read.begin), written.lower_bound(read.end));
    return 0 < inside && inside < read.end - read.begin;
  });
}

std::vector<Footprint> random_footprints(Dice &dice, Bytes &bytes) {
  std::vector<Footprint> footprints(dice.within(1, 3));
  for (std::size_t index = 0; index < footprints.size(); ++index) {
    Footprint &footprint = footprints[index];
    for (std::size_t d = 0; d < footprint.steps.size(); ++d) {
      footprint.box.count[d] = dice.pick<Number>({1, 1, 2, 4});
      footprint.steps[d] =
          dice.pick<Number>({2, 4, 8, 16, 32, dice.within(0, 40)}) * dice.pick({1, 1, -1});
    }
    const Number start = dice.within(0, 150);
    for (Number left = dice.within(1, 4); left > 0; --left) {
      const Number begin = start + dice.within(0, 6);
      const Stretch stretch{begin, begin + dice.within(1, 4)};
      const bool is_write = dice.within(0, 1) == 0;
      footprint.add(stretch, is_write);
      bytes.add(index, footprint, stretch, is_write);
    }
  }
  return footprints;
}

TEST(Footprints, AgreeWithACountOfEveryByte) {
  constexpr int trials = 10'000;
  const RewriteResult program;
  const Kernel kernel;
  const LaunchRange range;
  const ProofLimits limits{.steps = INT64_MAX};
  Case launch(program, kernel, range, {}, limits);
  int apart = 0;
  for (int seed = 0; seed < trials; ++seed) {
    Dice dice(seed);
    Bytes bytes;
    const std::vector<Footprint> footprints = random_footprints(dice, bytes);
    if (const std::optional<Stretches> written = written_apart(launch, footprints)) {
      ++apart;
      ASSERT_FALSE(bytes.conflict()) << "seed " << seed;
      ASSERT_EQ(bytes_in(*written), bytes.written) << "seed " << seed;
    } else {
      ASSERT_TRUE(bytes.conflict() || std::ranges::any_of(footprints, reads_across_own_edge))
          << "seed " << seed;
    }
  }
  EXPECT_GT(apart, trials / 5);
  EXPECT_LT(apart, trials * 4 / 5);
}

} // namespace
} // namespace kcheck::proof

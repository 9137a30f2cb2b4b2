// Runs random access IRs with real numbers, and holds their proofs to what happened. Objects get
// their sizes from a first run, so that most faults are by one byte.
#include "runtime/proof/proof.h"
#include "test/proof/random_access_ir.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

namespace kcheck::proof {
namespace {

constexpr Number group_size = 3;
constexpr Number groups = 3;
constexpr Number loop_cap = 100;
constexpr Number most_rounds = 20'000;
constexpr Number largest_object = 2000;

struct Touch {
  std::uint32_t site;
  ObjectName object;
  Number offset;
  bool writes;
  Number item;
  std::size_t epoch;
  Number declarations; // Of `own`, so far.

  [[nodiscard]] Number group() const { return item / group_size; }
};

// All work-items, one after the other.
class Execution {
public:
  // The loops that `stopping` has not proven end at random.
  Execution(const AccessIr &access_ir, Dice &dice, const Proven *stopping = nullptr)
      : access_ir_(access_ir), dice_(dice), stopping_(stopping) {
    for (; item_ < groups * group_size && is_whole(); ++item_)
      call(1);
  }
  [[nodiscard]] bool is_whole() const { return !capped && rounds < most_rounds; }

  std::vector<Touch> touches;
  std::array<std::vector<Number>, groups * group_size> barriers;
  std::optional<Number> capped;
  Number rounds = 0;

private:
  void call(Number function) {
    const IrFunction &callee = access_ir_.functions[function];
    std::vector<Number> outer = std::exchange(variables_, std::vector<Number>(callee.variables));
    run(callee.body);
    jump_.reset();
    variables_ = std::move(outer);
  }

  void loop(const IrNode &node) {
    for (Number round = 0; is_whole(); ++round) {
      if ((node.op == Op::Loop || round > 0) &&
          (run(node.a) == 0 ||
           (stopping_ != nullptr && !stopping_->sites[node.number] && dice_.within(0, 9) == 0)))
        return;
      ++rounds;
      if (round == loop_cap)
        capped = node.number;
      run(node.b);
      if (jump_ == Op::Return || std::exchange(jump_, std::nullopt) == Op::Break)
        return;
      run(node.c);
    }
  }

  void execute(const IrNode &node) {
    if (node.op == Op::Access) {
      const IrAccess &access = access_ir_.accesses[node.number];
      const IrNode &sum = access_ir_.nodes[node.a];
      touches.push_back({access.site, ObjectName(access_ir_.nodes[sum.a].number), run(sum.b),
                         access.writes, item_, barriers[item_].size(), declarations_});
    } else if (node.op == Op::Barrier) {
      barriers[item_].push_back(node.number);
    } else if (node.op == Op::Declare) {
      ++declarations_;
    } else if (node.op == Op::Call) {
      call(node.number);
    } else if (node.op == Op::Loop || node.op == Op::LoopAfter) {
      loop(node);
    } else {
      jump_ = node.op;
    }
  }

  Number run(std::uint32_t index) {
    const IrNode &node = access_ir_.nodes[index];
    if (index == 0 || jump_ || !is_whole())
      return 0;
    switch (node.op) {
    case Op::Unknown:
      return cast(dice_.pick({dice_.within(-2, 12), dice_.within(0, 70), dice_.within(0, 255)}),
                  node);
    case Op::Number:
      return node.number;
    case Op::Variable:
      return variables_[node.number];
    case Op::Assign:
      return variables_[node.number] = run(node.a);
    case Op::Query:
      return IrQuery(node.number) == IrQuery::LocalId ? item_ % group_size : item_;
    case Op::Convert:
      return cast(run(node.a), node);
    case Op::Choose:
      return run(run(node.a) != 0 ? node.b : node.c);
    default:
      break;
    }
    if (node.op >= Op::Loop) {
      execute(node);
      return 0;
    }
    const Number left = run(node.a);
    const Number right = run(node.b);
    return node.op == Op::Then ? right : in_c(node, left, right);
  }

  const AccessIr &access_ir_;
  Dice &dice_;
  const Proven *stopping_;
  Number item_ = 0;
  Number declarations_ = 0;
  std::vector<Number> variables_;
  std::optional<Op> jump_;
};

struct Layout {
  std::array<Number, 4> sizes{1, 1, 1, 1};
  Number start_of_in = 0; // In the allocation that starts with `out`.

  Layout(const Execution &first, Dice &dice) {
    for (const Touch &touch : first.touches)
      sizes[touch.object] =
          std::max(sizes[touch.object], std::min(touch.offset, largest_object) + 1);
    start_of_in = std::max<Number>(sizes[Out] - dice.pick({0, 0, 1, 2, 4}), 0);
    for (Number &size : sizes)
      size = std::max<Number>(size + dice.pick({-1, 0, 0, 0, 300}), 1);
  }
  [[nodiscard]] bool holds(const Touch &touch) const {
    return 0 <= touch.offset && touch.offset < sizes[touch.object];
  }
  // Equal for one byte.
  [[nodiscard]] std::array<Number, 3> place_of(const Touch &touch) const {
    if (touch.object == Out || touch.object == In)
      return {Out, 0, touch.offset + (touch.object == In ? start_of_in : 0)};
    return {touch.object, touch.object == Tile ? touch.group() : touch.declarations, touch.offset};
  }
};

void check_bounds(const Execution &execution, const Layout &layout, const Proof &proof) {
  for (const Touch &touch : execution.touches) {
    const Reach &reach = proof.reaches[touch.object];
    ASSERT_TRUE(layout.holds(touch) ? reach.begin <= touch.offset && touch.offset < reach.end
                                    : !proof.proven.sites[touch.site]);
  }
}

// `touches` are of one byte, in the order in which they were run.
void check_byte(const std::vector<Touch> &touches, const Proven &proven) {
  std::set<std::tuple<Number, std::size_t, std::uint32_t>> seen;
  std::vector<Touch> distinct;
  std::ranges::copy_if(touches, std::back_inserter(distinct), [&](const Touch &touch) {
    return seen.emplace(touch.item, touch.epoch, touch.site).second;
  });
  for (const Touch &one : distinct) {
    const bool has_no_race_check =
        proven.unshared[one.object] || (!one.writes && proven.sites[one.site]);
    if (has_no_race_check && one.object != Own) {
      ASSERT_FALSE(std::ranges::any_of(distinct, [&](const Touch &other) {
        return (one.writes || other.writes) && one.item != other.item &&
               (one.group() != other.group() || one.epoch == other.epoch);
      })) << "a race";
    }
    if (proven.written[one.object] && one.object >= Tile && !one.writes) {
      ASSERT_TRUE(std::ranges::any_of(distinct, [&](const Touch &other) {
        return other.writes && (other.item == one.item ? &other < &one : other.epoch < one.epoch);
      })) << "an uninitialised read";
    }
  }
}

void check_all(const Execution &execution, const Layout &layout, const Proof &proof) {
  check_bounds(execution, layout, proof);
  ASSERT_FALSE(execution.capped && proof.proven.sites[*execution.capped]);
  if (!execution.is_whole())
    return;
  for (Number item = 0; proof.proven.keeps_together && item < groups * group_size; ++item)
    ASSERT_TRUE(execution.barriers[item] == execution.barriers[item - item % group_size]);
  std::map<std::array<Number, 3>, std::vector<Touch>> by_byte;
  for (const Touch &touch : execution.touches)
    if (layout.holds(touch))
      by_byte[layout.place_of(touch)].push_back(touch);
  for (const auto &[place, touches] : by_byte)
    check_byte(touches, proof.proven);
}

ProofAttempt prove(RewriteResult &program, const Layout &layout, double unstoppable_work) {
  for (const ObjectName object : {Tile, Own})
    program.manifest.objects[object].size = layout.sizes[object];
  const std::array<ArgumentMemory, 2> arguments{
      {{.size = Bits(layout.sizes[Out]), .allocation = 1},
       {.size = Bits(layout.sizes[In]), .allocation = 1, .start = Bits(layout.start_of_in)}}};
  return prove_launch(
      program, program.manifest.kernels[0],
      {.global = {groups * group_size, 1, 1}, .local = Triple{group_size, 1, 1}}, arguments,
      {.steps = 100'000, .loop_cap = loop_cap, .unstoppable_work = unstoppable_work});
}

TEST(AccessIrs, DoNothingThatTheirProofsRuleOut) {
  constexpr int trials = 3000;
  int settled = 0;
  int skipping = 0;
  static int seed = 0; // --gtest_repeat goes on to new ones.
  for (const int end = seed + trials; seed < end; ++seed) {
    Dice dice(seed);
    RewriteResult program = RandomAccessIr(dice).program;
    const Execution first(program.access_ir, dice);
    const Layout layout(first, dice);
    const auto [proof, steps, ran_out] = prove(program, layout, dice.pick({1e3, 1e9, 1e9}));
    if (!proof)
      continue;
    const Execution second(program.access_ir, dice);
    check_all(first, layout, *proof);
    check_all(second, layout, *proof);
    check_bounds(Execution(program.access_ir, dice, &proof->proven), layout, *proof);
    EXPECT_TRUE(!proof->is_steady || first.rounds == second.rounds);
    ASSERT_FALSE(HasFailure()) << "seed " << seed;
    settled += leaves_nothing_to_check(proof->proven, program.manifest, {}) ? 1 : 0;
    skipping += steps < first.rounds ? 1 : 0;
  }
  // To prove nothing would be right too.
  EXPECT_GT(settled, trials / 10);
  EXPECT_GT(skipping, trials / 300);
}

} // namespace
} // namespace kcheck::proof

#include "runtime/proof/interpreter.h"

#include <algorithm>
#include <utility>

namespace kcheck::proof {
namespace {

using Op = SketchNode::Op;
using Node = std::uint32_t;

// The interpreter recurses on an application's thread, whose stack may be small.
constexpr unsigned deepest = 200;
// A loop that unknown values may have ended is not followed round by round beyond this.
constexpr std::uint64_t most_doubtful_rounds = 256;

std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
  hash = (hash ^ more) * 0x9e3779b97f4a7c15U;
  return (hash ^ hash >> 29) + 1;
}

class Interpreter {
public:
  Interpreter(Case &launch, const Box &box, const std::optional<Triple> &group_size,
              std::int64_t room)
      : launch_(launch), nodes_(launch.sketch.nodes), box_(box), group_size_(group_size),
        arithmetic_(box, room), ledger_(launch, box, arithmetic_) {}

  void run_group(std::vector<Traffic> &traffic) {
    const Triple size = group_size_.value_or(Triple{1, 1, 1});
    std::optional<std::uint64_t> first_barriers;
    for (std::uint32_t item = 0; item < size[0] * size[1] * size[2]; ++item) {
      local_id_ = {item % size[0], item / size[0] % size[1], item / size[0] / size[1]};
      visitor_ = {.item = item + 1};
      barriers_ = 0;
      call(launch_.kernel.function, launch_.parameters);
      if (barriers_ != first_barriers.value_or(barriers_))
        launch_.doubt_barriers();
      first_barriers = barriers_;
    }
    ledger_.close(traffic);
  }

private:
  // The values of a function's variables; none where the code is not reached.
  using State = std::vector<Value>;

  // The states with which jumps have left, and are yet to arrive.
  struct Frame {
    State state;
    State breaking;
    State continuing;
    State returning;

    [[nodiscard]] bool has_jumps() const {
      return !breaking.empty() || !continuing.empty() || !returning.empty();
    }
  };

  void merge(State &into, State &&from) {
    if (into.empty()) {
      into.swap(from);
    } else {
      launch_.spend(std::ssize(from) / 4);
      for (std::size_t index = 0; index < from.size(); ++index)
        into[index] = arithmetic_.either(into[index], from[index]);
    }
    from.clear();
  }

  // Where paths have joined: what follows is certain if all that came here go on to it.
  void restore_certainty(bool before) { visitor_.is_certain = before && !frame_.has_jumps(); }

  Value call(std::size_t index, std::span<const Value> arguments) {
    const SketchFunction &function = launch_.sketch.functions.at(index);
    if (function.variables == 0)
      throw GiveUp();
    launch_.spend(function.variables / 4);
    Frame caller = std::exchange(frame_, {.state = State(function.variables)});
    std::ranges::copy(arguments, frame_.state.begin() + 1);
    const bool was_certain = visitor_.is_certain;
    run(function.body);
    merge(frame_.state, std::move(frame_.returning));
    const Value result = frame_.state.empty() ? Value() : frame_.state.front();
    visitor_.is_certain = was_certain && !frame_.state.empty();
    frame_ = std::move(caller);
    return result;
  }

  Value run(Node index) {
    while (nodes_[index].op == Op::Then) {
      run(nodes_[index].a);
      index = frame_.state.empty() ? 0 : nodes_[index].b;
    }
    launch_.spend(1);
    if (++depth_ > deepest)
      throw GiveUp();
    const Value value = evaluate(index);
    --depth_;
    return value;
  }

  Value evaluate(Node index) {
    const SketchNode &node = nodes_[index];
    switch (node.op) {
    case Op::Unknown:
      return Value::any(node);
    case Op::Number:
      return Value::of(node.number);
    case Op::Variable:
      return frame_.state[node.number];
    case Op::Assign: {
      const Value value = run(node.a);
      return frame_.state[node.number] = value;
    }
    case Op::Address:
      return {.low = 0, .high = 0, .object = node.number};
    case Op::Query:
      return query(static_cast<SketchQuery>(node.number), run(node.a));
    case Op::Convert:
      return arithmetic_.fitted(run(node.a), node);
    case Op::Choose:
      return choose(node);
    case Op::Call:
      return call_from(index);
    case Op::Below:
    case Op::NonZero:
      return require(node);
    default:
      break;
    }
    if (node.op >= Op::Loop) {
      execute(node);
      return {};
    }
    const Value left = run(node.a);
    return arithmetic_.apply(node, left, run(node.b));
  }

  void execute(const SketchNode &node) {
    if (node.op == Op::Access) {
      const Value at = run(node.a);
      ledger_.note(launch_.sketch.accesses[node.number], at, visitor_);
    } else if (node.op == Op::Declare) {
      ledger_.declare(node.number);
    } else if (node.op == Op::Barrier) {
      pass_barrier(node.number);
    } else if (node.op == Op::Switch) {
      any_parts(node);
    } else if (node.op == Op::Loop || node.op == Op::LoopAfter) {
      loop(node);
    } else {
      merge(node.op == Op::Break      ? frame_.breaking
            : node.op == Op::Continue ? frame_.continuing
                                      : frame_.returning,
            std::move(frame_.state));
    }
  }

  Value query(SketchQuery what, const Value &dimension) {
    if (what >= SketchQuery::LocalId && !group_size_)
      throw GiveUp();
    if (!dimension.is_constant() || dimension.low < 0 || dimension.low > 2)
      return {};
    const std::size_t d = dimension.low;
    const auto size = static_cast<std::int64_t>(group_size_ ? (*group_size_)[d] : 1);
    const auto global = static_cast<std::int64_t>(launch_.range.global[d]);
    const auto offset = static_cast<std::int64_t>(launch_.range.offset[d]);
    const auto local = static_cast<std::int64_t>(local_id_[d]);
    const std::array answers{offset + box_.first[d] * size + local,
                             global,
                             offset,
                             local,
                             size,
                             box_.first[d],
                             global / size};
    Value value = Value::of(answers.at(static_cast<std::size_t>(what)));
    if (box_.count[d] > 1 && (what == SketchQuery::GlobalId || what == SketchQuery::GroupId))
      value.steps[d] = box_.stride[d] * (what == SketchQuery::GlobalId ? size : 1);
    return value;
  }

  Value require(const SketchNode &node) {
    const Value value = run(node.a);
    const Value range = arithmetic_.flat(value);
    if (node.op == Op::Below ? range.low < 0 || range.high >= node.number
                             : arithmetic_.is_zero(value) != Truth::No) {
      launch_.doubt_site(node.b);
      return node.op == Op::Below ? value : Value(); // A divisor of 0 becomes 1.
    }
    return value;
  }

  Value call_from(Node index) {
    std::vector<Value> arguments;
    for (Node link = nodes_[index].a; link != 0; link = nodes_[link].b)
      arguments.push_back(run(nodes_[link].a));
    const std::uint64_t outer = std::exchange(path_, mixed(path_, index));
    const Value result = call(nodes_[index].number, arguments);
    path_ = outer;
    return result;
  }

  void pass_barrier(std::size_t site) {
    if (!group_size_)
      throw GiveUp();
    if (!visitor_.is_certain)
      launch_.doubt_barriers();
    barriers_ = mixed(mixed(barriers_, path_), site);
    visitor_.local_epoch += launch_.sites[site]->fences.local ? 1 : 0;
    visitor_.global_epoch += launch_.sites[site]->fences.global ? 1 : 0;
  }

  Value choose(const SketchNode &node) {
    const Truth fails = arithmetic_.is_zero(run(node.a));
    if (fails != Truth::Maybe)
      return run(fails == Truth::No ? node.b : node.c);
    const bool was_certain = std::exchange(visitor_.is_certain, false);
    State other = frame_.state;
    const Value if_so = run(node.b);
    other.swap(frame_.state);
    const Value otherwise = run(node.c);
    merge(frame_.state, std::move(other));
    restore_certainty(was_certain);
    return arithmetic_.either(if_so, otherwise);
  }

  void any_parts(const SketchNode &node) {
    const bool was_certain = std::exchange(visitor_.is_certain, false);
    State outer = std::exchange(frame_.breaking, {});
    run(node.b);
    merge(frame_.state, std::exchange(frame_.breaking, std::move(outer)));
    restore_certainty(was_certain);
  }

  // Lets each variable that the node assigns be anything.
  void forget(Node first) {
    for (std::vector<Node> pending{first}; !pending.empty();) {
      const SketchNode &node = nodes_[pending.back()];
      pending.pop_back();
      launch_.spend(1);
      if (node.op == Op::Assign)
        frame_.state[node.number] = Value::any(node);
      for (const Node operand :
           {node.a, node.op == Op::Below || node.op == Op::NonZero ? 0 : node.b, node.c})
        if (operand != 0)
          pending.push_back(operand);
    }
  }

  void go_round(const SketchNode &node) {
    const bool was_certain = visitor_.is_certain;
    run(node.b);
    merge(frame_.state, std::move(frame_.continuing));
    restore_certainty(was_certain);
    if (!frame_.state.empty())
      run(node.c);
  }

  // One round, from a state that stands for those of all further rounds.
  void go_round_any_number_of_times(const SketchNode &node) {
    launch_.doubt_site(node.number);
    visitor_.is_certain = false;
    for (const Node part : {node.a, node.b, node.c})
      forget(part);
    State any = frame_.state;
    run(node.a);
    frame_.state = any;
    go_round(node);
    frame_.state = std::move(any);
  }

  void loop(const SketchNode &node) {
    const bool was_certain = visitor_.is_certain;
    State outer_break = std::exchange(frame_.breaking, {});
    State outer_continue = std::exchange(frame_.continuing, {});
    const std::uint64_t outer_path = path_;
    const bool is_finite = launch_.sites[node.number]->is_finite;
    const bool may_be_stopped = loops_ == 0 && launch_.must_be_stoppable;
    // A `do` has no guard ahead of its first round, so the loops inside it need their own.
    const unsigned outer_loops = std::exchange(loops_, loops_ + (node.op == Op::Loop ? 1 : 0));
    State stopped; // What follows must stay inside its objects after a time-out too.
    if (may_be_stopped)
      launch_.doubt_site(node.number);
    std::uint64_t doubtful_rounds = 0;
    for (std::uint64_t round = 1; !frame_.state.empty(); ++round) {
      const Truth ends =
          node.op == Op::LoopAfter && round == 1 ? Truth::No : arithmetic_.is_zero(run(node.a));
      if (ends == Truth::Yes)
        break;
      doubtful_rounds += frame_.has_jumps() && !is_finite ? 1 : 0;
      if (ends == Truth::Maybe || doubtful_rounds > most_doubtful_rounds ||
          (round == launch_.limits.loop_cap && !is_finite)) {
        go_round_any_number_of_times(node);
        break;
      }
      if (may_be_stopped)
        merge(stopped, State(frame_.state));
      path_ = mixed(outer_path, round);
      go_round(node);
    }
    loops_ = outer_loops;
    merge(frame_.state, std::move(stopped));
    path_ = outer_path;
    merge(frame_.state, std::exchange(frame_.breaking, std::move(outer_break)));
    frame_.continuing = std::move(outer_continue);
    restore_certainty(was_certain);
  }

  Case &launch_;
  const std::vector<SketchNode> &nodes_;
  Box box_;
  std::optional<Triple> group_size_;
  Arithmetic arithmetic_;
  Ledger ledger_;

  Triple local_id_{};
  Visitor visitor_;
  Frame frame_;
  unsigned depth_ = 0;
  unsigned loops_ = 0;         // Around the code being run.
  std::uint64_t path_ = 0;     // A hash of the calls and rounds that led to it.
  std::uint64_t barriers_ = 0; // A hash of those passed.
};

} // namespace

void run_box(Case &launch, const Box &box, const std::optional<Triple> &group_size,
             std::int64_t room, std::vector<Traffic> &traffic) {
  Interpreter(launch, box, group_size, room).run_group(traffic);
}

} // namespace kcheck::proof

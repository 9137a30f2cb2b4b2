// A random kernel, as the rewriter would have built its access IR. Its objects are arrays of bytes.
#pragma once

#include "runtime/common/model/rewrite.h"
#include "test/proof/numbers.h"

namespace kcheck::proof {

// The first two are the kernel's arguments, and `in` is only read.
enum ObjectName : std::uint8_t { Out, In, Tile, Own };

class RandomAccessIr {
public:
  explicit RandomAccessIr(Dice &dice) : dice_(dice), has_groups_(one_in(2)) {
    Manifest &manifest = program.manifest;
    manifest.types.resize(1);
    for (const Space space : {Space::Global, Space::Global, Space::Local, Space::Private})
      manifest.objects.push_back({.space = space});
    manifest.functions.resize(1); // Sites are numbered through all of them.
    Kernel &kernel = manifest.kernels.emplace_back();
    kernel.function = 1;
    kernel.can_be_stopped = true;
    kernel.parameters.assign(2, {.kind = Parameter::Kind::Pointer});
    kernel.bindings = {{.object = Out, .argument = Out, .read = true, .written = true},
                       {.object = In, .argument = In, .read = true}};
    if (has_groups_)
      kernel.bindings.push_back(
          {.object = Tile, .read = true, .written = true, .init_shadow = {.tests = true}});
    for (IrNode &type : types_)
      type = one_in(2) ? int_type : any_type();
    build_function();
    is_in_kernel_ = true;
    build_function();
  }

  RewriteResult program;

private:
  using Node = std::uint32_t;
  static constexpr IrNode int_type{.bits = 32, .is_signed = 1};
  static constexpr IrNode long_type{.bits = 64, .is_signed = 1};
  static constexpr Number first_variable = 3;
  static constexpr Number variables = 5;

  bool one_in(Number count) { return dice_.within(1, count) == 1; }
  IrNode any_type() {
    return {.bits = dice_.pick<std::uint8_t>({8, 32, 64}),
            .is_signed = dice_.pick<std::uint16_t>({0, 1})};
  }
  Node add(Op op, const IrNode &type, std::array<Node, 3> of = {}, Number number = 0) {
    program.access_ir.nodes.push_back({op, type.bits, type.is_signed, of[0], of[1], of[2], number});
    return program.access_ir.nodes.size() - 1;
  }
  std::uint32_t add_site(const Site &site) {
    program.manifest.functions[0].sites.push_back(site);
    return program.manifest.functions[0].sites.size() - 1;
  }
  Node number(Number value) { return add(Op::Number, long_type, {}, value); }
  Node as(const IrNode &type, Node value) { return add(Op::Convert, type, {value}); }
  Node apply(Op op, std::array<Node, 2> of, const IrNode &type = int_type) {
    return add(op, type, {as(type, of[0]), as(type, of[1])});
  }
  Node then(std::array<Node, 2> steps) { return add(Op::Then, {}, {steps[0], steps[1]}); }
  Node query(IrQuery what) { return add(Op::Query, long_type, {number(0)}, Number(what)); }
  Number some_variable() { return one_in(2) ? recent_ : recent_ = dice_.within(0, variables - 1); }
  Node variable(Number index) {
    return add(Op::Variable, types_[index], {}, first_variable + index);
  }
  Node assign(Number index, Node value) {
    return add(Op::Assign, types_[index], {as(types_[index], value)}, first_variable + index);
  }
  Node step(Number index, Node by) { return assign(index, apply(Op::Add, {variable(index), by})); }

  Node leaf() {
    switch (dice_.within(0, 7)) {
    case 0:
      return query(has_groups_ && one_in(2) ? IrQuery::LocalId : IrQuery::GlobalId);
    case 1:
      return unknown();
    case 2:
    case 3:
      return number(dice_.pick({dice_.within(-1, 4), dice_.within(0, 70)}));
    default:
      return variable(some_variable());
    }
  }

  Node value() {
    if (one_in(2))
      return leaf();
    const Op op = dice_.pick({Op::Add, Op::Add, Op::Subtract, Op::Multiply, Op::Divide,
                              Op::Remainder, Op::And, Op::Min});
    const bool is_divided = op == Op::Divide || op == Op::Remainder;
    return apply(op, {value(), is_divided || one_in(2) ? number(dice_.within(1, 9)) : leaf()});
  }

  Node condition() {
    const Op op = dice_.pick({Op::Less, Op::Less, Op::Equal});
    switch (dice_.within(0, 9)) {
    case 0:
      return add(Op::Choose, int_type, {condition(), condition(), number(0)});
    case 1:
      return add(Op::Choose, int_type, {condition(), number(1), condition()});
    case 2:
      return add(Op::Equal, int_type, {condition(), number(0)});
    case 3:
      return add(dice_.pick({Op::And, Op::Or}), int_type, {condition(), condition()});
    default:
      return apply(op, {leaf(), value()}, one_in(3) ? any_type() : int_type);
    }
  }

  Node unknown() {
    return add(Op::Unknown, {.bits = 8, .is_signed = dice_.pick<std::uint16_t>({0, 0, 1})});
  }

  // A value from memory is compared with a number, and serves as an index on one side.
  Node guarded_access() {
    const Number index = some_variable();
    std::array sides{variable(index), number(dice_.within(0, 12))};
    std::array<Node, 2> branches{access(In, variable(index)), 0};
    for (auto *pair : {&sides, &branches})
      if (one_in(2))
        std::ranges::reverse(*pair);
    const Node test = apply(one_in(5) ? Op::Equal : Op::Less, sides, any_type());
    return then({assign(index, unknown()), add(Op::Choose, {}, {test, branches[0], branches[1]})});
  }

  Node any_access() {
    const ObjectName object = dice_.pick({Out, In, In, has_groups_ ? Tile : In, Own});
    return access(object, object == In || one_in(5) ? value() : number(dice_.within(0, 1)));
  }

  Node access(ObjectName object, Node index) {
    if (object == Out || (object == Tile && !one_in(4)))
      index = apply(Op::Add, {query(object == Out ? IrQuery::GlobalId : IrQuery::LocalId),
                              one_in(2) ? number(0) : index});
    const bool writes = object != In && one_in(2);
    program.access_ir.accesses.push_back({.site = add_site({.objects = {object}}),
                                          .bytes = 1,
                                          .lane_bytes = 1,
                                          .reads = !writes,
                                          .writes = writes});
    const Node at = add(Op::Add, long_type, {add(Op::Address, long_type, {}, object), index});
    return add(Op::Access, {}, {at}, std::ssize(program.access_ir.accesses) - 1);
  }

  Node loop(int depth) {
    const Number counter = recent_ = dice_.within(0, variables - 1);
    const Node start = assign(counter, one_in(4) ? leaf() : number(0));
    const Node bound = one_in(5) ? value() : number(dice_.within(0, loops_ == 0 ? 70 : 9));
    Node test = apply(Op::Less, {variable(counter), bound}, one_in(4) ? any_type() : int_type);
    if (one_in(5))
      test = add(Op::Choose, int_type, {condition(), test, number(0)});
    ++loops_;
    const Node body = block(depth - 1);
    --loops_;
    const Node advance = step(counter, number(dice_.pick({1, 1, 1, 1, 2, 3, -1})));
    return then({start, add(one_in(6) ? Op::LoopAfter : Op::Loop, {}, {test, body, advance},
                            add_site({.kind = Site::Kind::Loop}))});
  }

  Node statement(int depth) {
    const Number kind = dice_.within(depth > 0 ? 0 : 5, 15);
    if (kind < 3)
      return loop(depth);
    if (kind < 5)
      return add(Op::Choose, {}, {condition(), block(depth - 1), one_in(2) ? block(0) : 0});
    if (kind == 5) {
      const Op jump = loops_ > 0 ? dice_.pick({Op::Break, Op::Continue, Op::Return}) : Op::Return;
      return add(Op::Choose, {}, {condition(), add(jump, {})});
    }
    if (kind < 8) {
      const Number index = some_variable();
      return kind == 6 ? assign(index, value()) : step(index, leaf());
    }
    if (kind == 8 && is_in_kernel_)
      return one_in(3) ? add(Op::Declare, {}, {}, Own) : add(Op::Call, {}, {}, 0);
    if (kind < 11 && has_groups_)
      return add(Op::Barrier, {}, {},
                 add_site({.kind = Site::Kind::Barrier, .fences = {true, true}}));
    return one_in(6) ? guarded_access() : any_access();
  }

  Node block(int depth) { return then({statement(depth), one_in(2) ? 0 : block(depth)}); }

  void build_function() {
    Node body = is_in_kernel_ ? then({add(Op::Declare, {}, {}, Own), then({block(3), block(2)})})
                              : block(1);
    for (Number index = 0; index < variables; ++index)
      body = then({assign(index, number(dice_.within(0, 3))), body});
    program.access_ir.functions.push_back({body, first_variable + variables});
  }

  Dice &dice_;
  bool has_groups_;
  std::array<IrNode, variables> types_;
  bool is_in_kernel_ = false; // Else in the helper that it calls.
  int loops_ = 0;
  Number recent_ = 0;
};

} // namespace kcheck::proof

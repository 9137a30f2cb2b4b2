// The access IR: a program reduced to the integers, pointers and control flow that decide which
// memory it accesses. Every other value, and every value loaded from memory, is unknown. The
// rewriter builds it, and runtime/proof interprets it for each launch.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kcheck {

// Operands `a`, `b` and `c` are nodes unless said otherwise. Sites are numbered through the whole
// manifest, function by function. A pointer is an object and an offset in bytes.
struct IrNode {
  enum class Op : std::uint8_t {
    Unknown,  // `number` is 1 if it may result from a signed overflow.
    Number,   // `number`
    Variable, // `number`. A function's result is 0, and its parameters follow.
    Assign,   // Variable `number` becomes a.
    Address,  // Of the object `number`.
    Query,    // The IrQuery `number`, in dimension a.
    Then,     // a, then b, which gives the value.
    Convert,
    Add,
    Subtract,
    Multiply,
    Multiply24,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Min,
    Max,
    Less, // These two have their operands' type.
    Equal,
    Choose,    // a ? b : c
    Loop,      // while (a) { b; c; } at the site `number`.
    LoopAfter, // The same, with no test before the first iteration.
    Switch,    // Any of the parts of b may run.
    Break,
    Continue,
    Return,
    Call,    // Of the function `number`. a is a chain of Then, with one argument in each.
    Declare, // The object `number` is unwritten from here.
    Access,  // At a, as AccessIr::accesses has it under `number`.
    Below,   // a, which the site b needs to be from 0 to below `number`.
    NonZero, // a, which the site b needs not to be 0.
    Barrier, // At the site `number`.
  };
  Op op = Op::Unknown;
  std::uint8_t bits = 0; // Of its type; 0 if that is neither an integer nor a pointer.
  std::uint16_t is_signed = 0;
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  std::uint32_t c = 0;
  std::int64_t number = 0;
};

enum class IrQuery : std::uint8_t {
  GlobalId,
  GlobalSize,
  GlobalOffset,
  LocalId,
  LocalSize,
  GroupId,
  Groups
};

struct IrAccess {
  std::uint32_t site = 0;
  std::uint32_t bytes = 0;
  std::uint32_t alignment = 1;  // Where that is not certain.
  std::uint32_t lane_bytes = 0; // It uses only these lanes, each of that size.
  std::uint32_t lanes = 1;
  bool reads = false;
  bool writes = false;
  bool is_atomic = false;
  bool is_struct = false;
};

struct IrFunction {
  std::uint32_t body = 0;
  std::uint32_t variables = 0; // 0 if its IR could not be built.
};

struct AccessIr {
  std::vector<IrNode> nodes{{}}; // The first is an unknown value with no effect.
  std::vector<IrAccess> accesses;
  std::vector<IrFunction> functions; // As in the manifest.
};

// The checks that one kernel can do without, in some launches.
struct Proven {
  std::string kernel;
  // Accesses inside their objects, divisors, and loops that end soon. For a plain read, true also
  // means that it is in no race.
  std::vector<bool> sites;
  std::vector<bool> unshared;  // Objects without a race.
  std::vector<bool> written;   // Objects that need no initialisation shadow.
  bool keeps_together = false; // No barrier is missed.

  friend bool operator==(const Proven &, const Proven &) = default;
};

} // namespace kcheck

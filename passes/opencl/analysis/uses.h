// Follows a value forwards to its uses: through operators, variables, memory and calls. What is
// stored in a variable or an object reaches all reads of it, whatever the order of statements.
#pragma once

#include "passes/opencl/analysis/flow_graph.h"

#include <llvm/ADT/MapVector.h>

namespace kcheck::passes {

// What keeps a value: a variable's declaration, or the Object behind a kernel's argument.
using Holder = const void *;

struct CallSite {
  const Function *caller = nullptr;
  const clang::CallExpr *call = nullptr;
  friend auto operator<=>(const CallSite &, const CallSite &) = default;
};

// An expression that has the value, or one made from it.
struct Value {
  const Function *function = nullptr;
  const clang::Expr *expression = nullptr;
  unsigned tag = 0;            // For the caller to say what has become of it.
  std::vector<CallSite> calls; // The last few that it was passed down, to which it returns.
  Holder holder = nullptr;     // Where the expression reads one.
  friend auto operator<=>(const Value &, const Value &) = default;
};

struct Use {
  enum class Kind : std::uint8_t {
    Copy,    // It goes on unchanged, as through a cast, a call or a `return`.
    Operand, // Of an operator, or of a built-in that touches no buffer.
    Store,
    Address,  // It decides where an access goes. What is loaded from there goes on.
    Argument, // Any other of a built-in that touches memory.
    Branch,
  };
  Kind kind = Kind::Copy;
  const clang::Expr *user = nullptr;
  const Operation *operation = nullptr; // Of the user, unless it only names a private variable.
};

// An assignment, a `return`, or a built-in that writes.
struct Store {
  const clang::Stmt *node = nullptr;
  const clang::Expr *value = nullptr; // Where one expression gives all of it.
  llvm::SmallVector<Holder, 1> holders;
};

// Who reads and who writes each holder, in the whole program.
class UseIndex {
public:
  UseIndex(Program &program, std::size_t steps_for_each);

  Program &program;
  std::size_t steps_for_each; // That one Tracker may take.

  const FlowGraph &graph(const Function &function);
  [[nodiscard]] std::vector<const Store *> stores_in(const Function &function,
                                                     const FlowGraph::Blocks &blocks);
  [[nodiscard]] const std::vector<CallSite> &callers_of(const Function &function) const {
    return callers_[function.index];
  }
  // Whether `site` is `wanted`, which is in `home`, or a call that may lead there.
  [[nodiscard]] bool leads_to(const Site &site, const Function &home, const Site &wanted) const;

private:
  friend class Tracker;

  void add_node(const Function &function, const clang::Stmt &node);
  void add_operation(const Function &function, const Operation &operation);
  [[nodiscard]] Holder holder_of(unsigned object) const;

  std::vector<std::optional<FlowGraph>> graphs_; // By function, as are the next three.
  std::vector<std::vector<CallSite>> callers_;
  std::vector<llvm::MapVector<const clang::Stmt *, Store>> stores_;
  std::vector<std::vector<std::vector<const Store *>>> stores_by_block_; // Made on first use.
  llvm::DenseMap<Holder, std::vector<Value>> reads_;
};

class Tracker {
public:
  // Gives the tag with which the value goes on past a use, or nothing to stop it there.
  using Visit = llvm::function_ref<std::optional<unsigned>(const Value &, const Use &)>;

  explicit Tracker(UseIndex &index) : index_(index) {}

  void add(Value value);
  // What a load or an atomic gives. A C11 compare-and-exchange also leaves it in `expected`.
  void add_result(const Function &function, const Operation &operation, unsigned tag);
  // What is stored or returned in `blocks` tells which way the branch on `condition` went.
  void add_controlled(const Value &condition, const FlowGraph::Blocks &blocks,
                      llvm::function_ref<unsigned(const Store &)> tag_of);
  // Visits the nearest uses first. Returns false if the steps ran out before the last.
  bool run(Visit visit);
  void spend(std::size_t steps) { steps_ += steps; }

private:
  void step(const Value &value, Visit visit);
  void step_into_lvalue(const Value &value, const clang::Expr &user, Visit visit);
  void step_into_call(const Value &value, const clang::CallExpr &call, Visit visit);
  void add_reads(const Value &from, Holder holder, unsigned tag);
  void add_stored(const Value &from, const clang::Stmt &node, unsigned tag);

  UseIndex &index_;
  std::set<Value> seen_;
  std::set<std::tuple<Holder, unsigned, const Function *, std::vector<CallSite>>> stored_;
  std::deque<const Value *> pending_;
  std::size_t steps_ = 0;
};

bool is_compare_and_swap(const Site &site);

} // namespace kcheck::passes

// The state is a backward slice of the loop from its exits, which ignores the order of statements.
#include "passes/opencl/analysis/loop_state.h"

#include "runtime/device/records.h"

#include <llvm/ADT/SetVector.h>

namespace kcheck::passes {
namespace {

// Each pass follows one more link of dependence. Longer chains are left to the time limit.
constexpr unsigned most_passes = 16;

// What runs in one iteration. Empty for a `goto` that shares its label with another, or whose label
// is not in a block around it.
Nodes parts_of(const Function &function, const Loop &loop) {
  const auto *jump = dyn_cast<clang::GotoStmt>(loop.statement);
  if (jump == nullptr)
    return repeated_parts(*loop.statement);
  const auto shares_label = [&](const Loop &other) {
    const auto *second = dyn_cast<clang::GotoStmt>(other.statement);
    return second != nullptr && second != jump && second->getLabel() == jump->getLabel();
  };
  const clang::LabelStmt *label = jump->getLabel()->getStmt();
  const auto *block = dyn_cast_or_null<clang::CompoundStmt>(function.parents().getParent(label));
  const clang::Stmt *last = jump;
  while (last != nullptr && function.parents().getParent(last) != block)
    last = function.parents().getParent(last);
  if (block == nullptr || last == nullptr || llvm::any_of(function.loops, shares_label))
    return {};
  Nodes parts(llvm::find(block->body(), label), std::next(llvm::find(block->body(), last)));
  parts.front() = label->getSubStmt();
  return parts;
}

class Slice {
public:
  Slice(Program &program, Function &function, const Loop &loop)
      : program_(program), function_(function), loop_(loop) {}

  std::optional<LoopState> find() {
    const Nodes parts = parts_of(function_, loop_);
    is_closed_ = !parts.empty();
    survey_sites();
    for (const clang::Stmt *part : parts)
      survey(*part, false);
    if (const clang::Expr *condition = tested_by(*loop_.statement))
      need(*condition);
    for (unsigned pass = 0; is_closed_ && pass < most_passes; ++pass) {
      const std::size_t known = needed_.size() + deciding_.size();
      for (const clang::Stmt *part : parts)
        affects_exit(*part, {});
      if (is_closed_ && needed_.size() + deciding_.size() == known)
        return state();
    }
    return std::nullopt;
  }

private:
  // The statements inside the loop that a `break` and a `continue` belong to; null for the loop.
  struct Targets {
    const clang::Stmt *of_break = nullptr;
    const clang::Stmt *of_continue = nullptr;
  };

  void survey_sites() {
    const auto note = [&](const Site &site) {
      if (site.kind == Site::Kind::Access && writes(site))
        written_.insert(site.objects.begin(), site.objects.end());
      is_closed_ &= site.kind != Site::Kind::Unchecked;
      synchronises_ |= site.kind == Site::Kind::Barrier || site.kind == Site::Kind::Fence ||
                       site.kind == Site::Kind::SubGroupBarrier ||
                       site.access == AccessKind::AtomicRead ||
                       site.access == AccessKind::AtomicUpdate;
    };
    program_.for_sites_in(function_, loop_, note);
    writes_a_buffer_ = llvm::any_of(written_, [&](unsigned object) {
      return program_.manifest.objects[object].space == Space::Global;
    });
  }

  void survey(const clang::Stmt &node, bool is_in_switch) {
    // A jump into the loop would skip the start of its count.
    is_closed_ &= !isa<clang::LabelStmt>(node) && (is_in_switch || !isa<clang::SwitchCase>(node));
    for (const clang::VarDecl *variable : variables_set_by(node)) {
      written_.insert(program_.object_of(function_.source, *variable));
      if (isa<clang::DeclStmt>(node))
        declared_.insert(variable);
    }
    for (const clang::Stmt *child : evaluated_children(node))
      survey(*child, is_in_switch || isa<clang::SwitchStmt>(node));
  }

  [[nodiscard]] llvm::SmallVector<const clang::VarDecl *, 2>
  variables_set_by(const clang::Stmt &node) const {
    auto variables = variables_declared_by(node);
    if (const clang::Expr *changed = changed_by(node))
      variables.push_back(describe_lvalue(*changed, function_.source.ast).variable);
    llvm::erase(variables, nullptr);
    return variables;
  }

  // Whether `node` can leave the iteration or set a needed variable. If so, what decides that is
  // needed too.
  bool affects_exit(const clang::Stmt &node, Targets targets) {
    const auto decides = [&](const clang::Stmt *target) {
      return target == nullptr || deciding_.contains(target);
    };
    bool has = isa<clang::ReturnStmt, clang::GotoStmt>(node) ||
               (isa<clang::BreakStmt>(node) && decides(targets.of_break)) ||
               (isa<clang::ContinueStmt>(node) && decides(targets.of_continue));
    if (llvm::any_of(variables_set_by(node), [&](auto *each) { return needed_.contains(each); })) {
      need(node);
      has = true;
    }
    if (is_loop(node))
      targets = {&node, &node};
    else if (isa<clang::SwitchStmt>(node))
      targets.of_break = &node;
    for (const clang::Stmt *child : evaluated_children(node))
      has |= affects_exit(*child, targets);
    if (has && targets.of_break == &node)
      deciding_.insert(&node);
    if (const clang::Expr *decider = has ? tested_by(node) : nullptr)
      need(*decider);
    return has;
  }

  // Adds all that the node's value depends on. A helper's own variables start anew in each call.
  void need(const clang::Stmt &node, bool is_in_helper = false) {
    if (!is_closed_ || !followed_.insert(&node).second)
      return;
    if (const auto *expression = dyn_cast<clang::Expr>(&node)) {
      is_closed_ &= !expression->getType().isVolatileQualified();
      if (const clang::VarDecl *variable = variable_named(*expression); variable && !is_in_helper)
        need_variable(*variable);
    }
    if (const Site *access = program_.memory_site(node))
      is_closed_ &= access->access == AccessKind::Read && !access->objects.empty() &&
                    llvm::all_of(access->objects, [&](unsigned each) { return is_fixed(each); });
    if (const auto *call = dyn_cast<clang::CallExpr>(&node); call && !is_repeatable(*call)) {
      const clang::FunctionDecl *callee = call->getDirectCallee();
      const Function *helper = callee != nullptr ? program_.definition_of(*callee) : nullptr;
      is_closed_ &= helper != nullptr;
      if (helper != nullptr)
        need(*helper->declaration.getBody(), true);
    }
    for (const clang::Stmt *child : evaluated_children(node))
      need(*child, is_in_helper);
  }

  void need_variable(const clang::VarDecl &variable) {
    if (!written_.contains(program_.object_of(function_.source, variable)))
      return;
    // The slice follows only assignments that name the variable.
    is_closed_ &= !function_.address_taken.contains(&variable) &&
                  space_of(variable.getType()) == Space::Private &&
                  variable.getType()->isScalarType();
    needed_.insert(&variable);
  }

  // A buffer may be the same memory as any other, so neither this work-item nor one that it
  // synchronises with may write any.
  [[nodiscard]] bool is_fixed(unsigned index) const {
    const Object &object = program_.manifest.objects[index];
    if (object.space == Space::Private)
      return !written_.contains(index);
    const bool may_be_aliased = object.is_argument && object.space != Space::Local;
    return !program_.changed_objects.contains(index) &&
           !(may_be_aliased && (writes_a_buffer_ || synchronises_));
  }

  // The needed variables that carry a value from one iteration to the next.
  [[nodiscard]] std::optional<LoopState> state() const {
    LoopState carried;
    llvm::copy_if(needed_, std::back_inserter(carried),
                  [&](const clang::VarDecl *variable) { return !declared_.contains(variable); });
    const auto can_be_recorded = [&](const clang::VarDecl *variable) {
      const auto hides = [&](const clang::VarDecl *inner) {
        return inner->getName() == variable->getName();
      };
      return is_number(*variable) &&
             !(isa<clang::GotoStmt>(loop_.statement) && llvm::any_of(declared_, hides));
    };
    if (carried.size() > KC_LOOP_VARIABLES || !llvm::all_of(carried, can_be_recorded))
      return std::nullopt;
    return carried;
  }

  Program &program_;
  Function &function_;
  const Loop &loop_;

  llvm::DenseSet<unsigned> written_; // Objects, by the loop.
  llvm::DenseSet<const clang::VarDecl *> declared_;
  bool writes_a_buffer_ = false;
  bool synchronises_ = false;

  llvm::SmallSetVector<const clang::VarDecl *, 4> needed_;
  llvm::DenseSet<const clang::Stmt *> deciding_; // Inner loops and switches that affect the exit.
  llvm::DenseSet<const clang::Stmt *> followed_;
  bool is_closed_ = true; // Nothing outside the slice is known to affect the exit.
};

} // namespace

bool is_number(const clang::VarDecl &variable) {
  const clang::QualType type = variable.getType();
  return variable.hasLocalStorage() && space_of(type) == Space::Private &&
         (type->isIntegerType() || (type->isRealFloatingType() && !type->isHalfType()));
}

std::optional<LoopState> find_loop_state(Program &program, Function &function, const Loop &loop) {
  return Slice(program, function, loop).find();
}

} // namespace kcheck::passes

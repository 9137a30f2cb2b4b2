// Traces the declarations of private variables, and those writes to them that no check looks at.
#include "passes/opencl/instrument/lower/lower.h"
#include "passes/opencl/instrument/trace/trace.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::passes {
namespace {

class VariableTracer {
public:
  VariableTracer(Program &program, Function &function)
      : program_(program), function_(function), source_(function.source), tokens_(source_.tokens) {}

  void trace() {
    for (const clang::ParmVarDecl *parameter : function_.declaration.parameters())
      if (is_traced(parameter))
        function_.prologue += fmt::format("\n    {}, {};", birth(*parameter), whole(*parameter));
    walk(*function_.declaration.getBody());
  }

private:
  static bool is_traced(const clang::VarDecl *variable) {
    return variable != nullptr && variable->getIdentifier() != nullptr &&
           variable->hasLocalStorage() && space_of(variable->getType()) == Space::Private &&
           !is_opaque(variable->getType());
  }

  void walk(const clang::Stmt &node) {
    if (!walked_.insert(&node).second) // An initialiser list can hold one expression many times.
      return;
    for (const clang::Stmt *child : evaluated_children(node))
      walk(*child);
    for (const clang::VarDecl *variable : variables_declared_by(node))
      if (is_traced(variable))
        trace_declaration(*variable);
    if (const Operation *operation = program_.operations.lookup(&node);
        operation && operation->form != Operation::Form::Index)
      return; // trace_memory() covers it.
    if (const clang::Expr *changed = changed_by(node))
      trace_change(cast<clang::Expr>(node), describe_lvalue(*changed, source_.ast));
    if (const auto *call = dyn_cast<clang::CallExpr>(&node);
        call != nullptr && is_compiler_builtin(*call))
      trace_outputs(*call);
  }

  static bool is_compiler_builtin(const clang::CallExpr &call) {
    const clang::FunctionDecl *callee = call.getDirectCallee();
    return callee != nullptr && callee->getIdentifier() != nullptr &&
           callee->getName().starts_with("__builtin_");
  }

  // No check knows what such as `__builtin_memcpy` write, so any variable that they get may change.
  void trace_outputs(const clang::CallExpr &call) {
    std::vector<std::string> calls;
    for (const clang::Expr *argument : call.arguments()) {
      const clang::Expr *given = argument->IgnoreParenCasts();
      const auto *address = dyn_cast<clang::UnaryOperator>(given);
      if (address != nullptr && address->getOpcode() == clang::UO_AddrOf)
        given = address->getSubExpr();
      else if (!given->getType()->isArrayType())
        continue;
      if (const clang::VarDecl *variable = describe_lvalue(*given, source_.ast).variable;
          is_traced(variable) && !argument->getType()->getPointeeType().isNull() &&
          !argument->getType()->getPointeeType().isConstQualified())
        calls.push_back(whole(*variable));
    }
    if (!calls.empty() && !call.getType()->isVoidType())
      follow(call, llvm::join(calls, ", "));
  }

  void follow(const clang::Expr &expression, const std::string &calls) {
    const std::string result = function_.fresh_name("changed");
    // A builtin's `void *` is in no address space. It is the destination, which is private here.
    const bool is_destination =
        isa<clang::CallExpr>(expression) && expression.getType()->isPointerType();
    function_.declare(is_destination ? source_.ast.UnsignedLongTy : expression.getType(), result);
    source_.edits.replace(expression, Layer::Outside,
                          Code("(", result, is_destination ? " = (size_t)(" : " = (", expression,
                               "), ", calls, is_destination ? ", (__private void *)(size_t)" : ", ",
                               result, ")"));
  }

  std::string birth(const clang::VarDecl &variable) {
    const bool has_address =
        variable.getType()->isAggregateType() || function_.address_taken.contains(&variable);
    return if_traced(device_call(
        "kc_trace", "KC_EVENT_BIRTH", program_.object_of(source_, variable), 0,
        has_address ? source_.types.address("&" + tokens_.name_of(variable), Space::Private)
                    : "0"));
  }

  std::string whole(const clang::VarDecl &variable) {
    const unsigned object = program_.object_of(source_, variable);
    const std::string &name = tokens_.name_of(variable);
    const clang::QualType type = variable.getType();
    std::string calls =
        trace_value("KC_EVENT_WRITE", "0", fmt::format("{}, 0", object), name, type, source_);
    if (function_.is_tracked(&variable))
      calls +=
          ", " +
          if_traced(device_call("kc_trace_pointer", object, companion_name(source_, variable),
                                source_.types.address(name, space_of(type->getPointeeType()))));
    return calls;
  }

  // One more declarator runs code right after this one, even in the header of a `for`.
  void trace_declaration(const clang::VarDecl &variable) {
    const TokenRange separator =
        TokenRange::at(tokens_.next_separator(tokens_.index_of(variable.getLocation())));
    source_.edits.replace(
        separator, Layer::Name,
        Code(fmt::format(", **{} = ({}, {}(void *)0)", function_.fresh_name("born"),
                         birth(variable), variable.hasInit() ? whole(variable) + ", " : ""),
             separator));
  }

  void trace_change(const clang::Expr &change, const Lvalue &target) {
    if (!is_traced(target.variable) || target.whole == nullptr || is_opaque(target.type))
      return;
    follow(change,
           variable_named(*target.whole) != nullptr ? whole(*target.variable) : part(target));
  }

  std::string part(const Lvalue &target) {
    const std::string pointer = function_.fresh_name("part");
    function_.declare(source_.ast.getPointerType(target.type), pointer);
    source_.edits.replace(*target.whole, Layer::Outside,
                          Code("(*(", pointer, " = &", *target.whole, "))"));
    return trace_value("KC_EVENT_WRITE", "0",
                       fmt::format("{}, (size_t){} - (size_t)&{}",
                                   program_.object_of(source_, *target.variable), pointer,
                                   tokens_.name_of(*target.variable)),
                       "*" + pointer, target.type, source_);
  }

  Program &program_;
  Function &function_;
  Source &source_;
  const Tokens &tokens_;
  llvm::DenseSet<const clang::Stmt *> walked_;
};

} // namespace

void trace_variables(Program &program, Function &function) {
  VariableTracer(program, function).trace();
}

} // namespace kcheck::passes

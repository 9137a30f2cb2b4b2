#include "passes/opencl/analysis/launch_dependence.h"

#include "passes/opencl/analysis/value_flow.h"

namespace kcheck::passes {
namespace {

using Node = TaintGraph::Node;

Node address_of(ValueFlow &values, const Operation &operation, const Access &access) {
  if (!access.use)
    return values.addresses.lookup(operation.expression);
  const auto &call = cast<clang::CallExpr>(*operation.expression);
  const PointerUse &use = *access.use;
  Node address = values.results.lookup(call.getArg(use.argument));
  if (use.is_interleaved)
    address = values.graph.join(address, TaintGraph::LocalSize);
  for (const auto &argument :
       {use.offset_argument, use.count_argument, use.stride_argument, use.size_argument})
    if (argument)
      address = values.graph.join(address, values.results.lookup(call.getArg(*argument)));
  return address;
}

// The functions that some kernel without reqd_work_group_size may run.
llvm::BitVector with_free_group_size(const Program &program) {
  llvm::BitVector functions;
  for (const Function &function : program.functions)
    if (function.is_kernel() && !function.declaration.hasAttr<clang::ReqdWorkGroupSizeAttr>())
      functions |= function.reachable;
  functions.resize(program.functions.size());
  return functions;
}

} // namespace

void find_launch_dependence(Program &program) {
  struct Question {
    LaunchDependence *answer;
    Node node;
    unsigned function;
  };
  ValueFlow values = trace_values(program);
  std::vector<Question> questions;
  for (Function &function : program.functions) {
    for (const Loop &loop : function.loops)
      questions.push_back(
          {&loop.site->depends_on, values.results.lookup(loop.statement), function.index});
    for (const Operation &operation : function.operations)
      for (const Access &access : operation.accesses) {
        questions.push_back(
            {&access.site->depends_on, address_of(values, operation, access), function.index});
        for (auto [subscript, dimension] :
             llvm::zip(access.target.subscripts, access.site->dimensions))
          questions.push_back({&dimension.depends_on,
                               values.results.lookup(subscript.expression->getIdx()),
                               function.index});
      }
  }

  const std::vector<LaunchDependence> answers = values.graph.solve();
  const llvm::BitVector is_free = with_free_group_size(program);
  for (const Question &question : questions) {
    *question.answer = answers[question.node];
    question.answer->local_size &= is_free[question.function];
  }
}

} // namespace kcheck::passes

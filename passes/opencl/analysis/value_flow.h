// How values flow through variables, calls and conditions. One walk, regardless of the order of
// statements and of who calls; whatever comes out of memory is taken to depend on everything.
#pragma once

#include "passes/opencl/analysis/taint.h"
#include "passes/opencl/model/program.h"

namespace kcheck::passes {

struct ValueFlow {
  TaintGraph graph;
  // An expression's value, an lvalue's address, or what ends a loop.
  llvm::DenseMap<const clang::Stmt *, TaintGraph::Node> results;
  // Where a load, an assignment or a subscript goes.
  llvm::DenseMap<const clang::Stmt *, TaintGraph::Node> addresses;
};

ValueFlow trace_values(Program &program);

} // namespace kcheck::passes

find_package(PkgConfig REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET GLOBAL libedit)

target_sources(kcheck PRIVATE
  arithmetic.cpp
  breakpoints.cpp
  builtins.cpp
  dap/adapter.cpp
  dap/inspection.cpp
  dap/variable_tree.cpp
  dap/wire.cpp
  dap/workspace.cpp
  evaluator.cpp
  evaluator_calls.cpp
  expression.cpp
  formats.cpp
  interpreter.cpp
  interpreter_breakpoints.cpp
  interpreter_motion.cpp
  interpreter_values.cpp
  listing.cpp
  memory.cpp
  narration.cpp
  prompt.cpp
  record.cpp
  replay.cpp
  session.cpp
  tokens.cpp
  types.cpp
  values.cpp)
target_link_libraries(kcheck PRIVATE PkgConfig::libedit)

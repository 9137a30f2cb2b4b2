// What makes a kernel leave the events of runtime/decode/trace.h.
#pragma once

#include "passes/opencl/model/program.h"

namespace kcheck::passes {

// For the debugger or a profile. It runs after every check, and is made of the parts below.
void add_trace(Program &program);

// Steps and branches. Adds to Outline::points.
void trace_points(Program &program, Function &function);

// For a profile: where shared memory is touched.
void trace_addresses(Function &function);

// For the debugger: what is read from and written to memory, and to variables.
void trace_memory(Function &function);
void trace_variables(Program &program, Function &function);
// Adds the variables and the constants to the outline.
void list_names(Program &program, Source &source);

// The call that records `bytes` of `value`, an lvalue of `type`, as they are now. `where` is the
// object and the offset, as two arguments.
std::string trace_value(std::string_view kind, std::string_view site, const std::string &where,
                        const std::string &value, clang::QualType type, const Source &source);

// Images, samplers, events and the like have no value to record.
bool is_opaque(clang::QualType type);

inline std::string if_traced(const std::string &call) { return "KC_TRACED(" + call + ")"; }

} // namespace kcheck::passes

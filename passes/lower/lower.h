// Turns what the passes have attached to the program into edits.
#pragma once

#include "passes/analysis/program.h"

namespace kcheck::passes {

// These put the calls that the passes have attached around accesses, and around barriers.
void lower_operations(Program &program);
void lower_barriers(Function &function);

// Each expression with a comma after it.
std::string in_sequence(const std::vector<std::string> &expressions);

// Hidden parameters, in every declaration and call; each kernel as a body and an entry.
void lower_functions(Program &program);

// Respells what would not survive being printed after preprocessing, or being edited inside.
void keep_meaning(Source &source);

// Only a kernel may declare a `constant` variable, and its body stops being one.
bool moves_to_file_scope(const clang::VarDecl &variable);

// The variable that holds the origin of a pointer variable or of a variable in local memory.
std::string companion_name(const Source &source, const clang::VarDecl &variable);

// The array that holds the marks of one of Program::unset.
std::string marks_name(const Source &source, const clang::VarDecl &variable);

// The pointer to where the entry keeps a variable in local memory; with `_room`, that place itself.
std::string storage_name(const ObjectSource &object);

// How generated code names a variable that `source` declares.
std::string variable_text(const Source &source, const clang::VarDecl &variable);

} // namespace kcheck::passes

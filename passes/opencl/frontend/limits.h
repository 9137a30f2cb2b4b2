// The limits on a source. Each is met before the time and memory that it guards are spent.
#pragma once

#include "passes/opencl/frontend/clang_ast.h"

#include <functional>

namespace clang {
class Preprocessor;
class Token;
} // namespace clang

namespace kcheck::passes {

// Ends the process with this as its result, since Clang can be neither stopped nor thrown through.
// The reason completes "not checked, because ...".
[[noreturn]] void refuse(const std::string &reason);

// `bytes` are those of a source and all that it includes.
void check_size(std::uint64_t bytes);

// Calls `consume` with each token that the parser gets, as long as the limits hold.
void lex_within_limits(clang::Preprocessor &preprocessor,
                       std::function<void(const clang::Token &)> consume);

void check_depth(const clang::ASTContext &ast);

} // namespace kcheck::passes

// `__has_builtin` and its kin must give the answers of the device's compiler, not those of this
// one.
#pragma once

#include "runtime/common/model/manifest.h"

#include <functional>

namespace clang {
class Preprocessor;
}

namespace kcheck::passes {

bool is_compiler_test(std::string_view macro);

// For the prelude: an ordinary macro in place of each test, whose value is set at each use.
std::string compiler_test_definitions();

// A test that `answers` lacks goes as it does in Clang. `assume` hears of each answer that is
// given.
void answer_compiler_tests(clang::Preprocessor &preprocessor, std::vector<DeviceMacro> answers,
                           std::function<void(DeviceMacro)> assume);

} // namespace kcheck::passes

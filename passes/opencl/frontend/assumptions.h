// Conditionals must go as they go on the device. These are the macros on which that depends.
#pragma once

#include "runtime/common/model/manifest.h"

#include <map>
#include <set>

namespace clang {
class Preprocessor;
}

namespace kcheck::passes {

class Assumptions {
public:
  // Records each macro that a conditional tests and that the user has not defined or undefined.
  // `answers` are the device's, to `__has_builtin(x)` and the like, which are recorded too.
  void record(clang::Preprocessor &preprocessor, std::vector<DeviceMacro> answers);
  // `#if` has read an undefined name as 0, which Clang only tells through a warning.
  void note_undefined(std::string_view name);

  [[nodiscard]] std::vector<DeviceMacro> list() const;
  // Directives that stop the device's compiler where an assumption is wrong.
  [[nodiscard]] std::string guards() const;

private:
  class Recorder;

  std::map<std::string, DeviceMacro, std::less<>> tested_;
  std::set<std::string, std::less<>> undefined_by_user_;
};

} // namespace kcheck::passes

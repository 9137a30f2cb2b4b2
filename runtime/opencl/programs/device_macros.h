#pragma once

#include "runtime/common/model/manifest.h"
#include "runtime/opencl/programs/compiler.h"

namespace kcheck {

// How macros stand on one device under one set of options. Answers are kept on disk.
class DeviceMacros {
public:
  // Asks the base questions, unless their answers are known.
  DeviceMacros(Compiler compiler, std::string options);

  [[nodiscard]] std::vector<DeviceMacro> base() const;
  [[nodiscard]] const std::vector<DeviceMacro> &known() const { return known_; }
  void ask(std::span<const DeviceMacro> questions);

private:
  [[nodiscard]] std::vector<DeviceMacro> probe(std::span<const DeviceMacro> questions) const;
  void save(const std::vector<DeviceMacro> &answers) const;

  Compiler compiler_;
  std::string options_;
  std::vector<DeviceMacro> base_questions_;
  std::string key_;
  std::vector<DeviceMacro> known_; // The base's answers come first.
};

} // namespace kcheck

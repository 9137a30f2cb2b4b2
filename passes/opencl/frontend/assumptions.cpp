#include "passes/opencl/frontend/assumptions.h"

#include "passes/opencl/frontend/compiler_tests.h"
#include "passes/opencl/frontend/tokens.h"

#include <clang/Lex/Preprocessor.h>

namespace kcheck::passes {

class Assumptions::Recorder : public clang::PPCallbacks {
public:
  using Location = clang::SourceLocation;
  using Name = const clang::Token &;
  using Definition = const clang::MacroDefinition &;
  using PPCallbacks::Elifdef;
  using PPCallbacks::Elifndef;

  Recorder(Assumptions &out, const clang::Preprocessor &preprocessor)
      : out_(out), preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()) {}

  void Ifdef(Location /*at*/, Name name, Definition macro) override { note(name, macro); }
  void Ifndef(Location /*at*/, Name name, Definition macro) override { note(name, macro); }
  void Elifdef(Location /*at*/, Name name, Definition macro) override { note(name, macro); }
  void Elifndef(Location /*at*/, Name name, Definition macro) override { note(name, macro); }
  void Defined(Name name, Definition macro, clang::SourceRange /*range*/) override {
    note(name, macro);
  }

  void MacroExpands(Name name, Definition macro, clang::SourceRange /*range*/,
                    const clang::MacroArgs * /*args*/) override {
    if (!preprocessor_.isParsingIfOrElifDirective() ||
        is_compiler_test(name.getIdentifierInfo()->getName()))
      return;
    if (DeviceMacro *assumed = note(name, macro))
      assumed->value = value_of(*macro.getMacroInfo(), assumed->name);
  }

  void MacroUndefined(Name name, Definition /*macro*/,
                      const clang::MacroDirective * /*directive*/) override {
    if (!is_builtin_definition(sources_, name.getLocation()))
      out_.undefined_by_user_.emplace(name.getIdentifierInfo()->getName());
  }

private:
  DeviceMacro *note(Name token, Definition definition) {
    const std::string name = token.getIdentifierInfo()->getName().str();
    const clang::MacroInfo *macro = definition.getMacroInfo();
    const bool is_the_devices =
        macro != nullptr
            ? !macro->isBuiltinMacro() && is_builtin_definition(sources_, macro->getDefinitionLoc())
            : !out_.undefined_by_user_.contains(name);
    if (!is_the_devices ||
        is_builtin_definition(sources_, sources_.getFileLoc(token.getLocation())))
      return nullptr;
    return &out_.tested_.try_emplace(name, DeviceMacro{name, macro != nullptr}).first->second;
  }

  [[nodiscard]] std::optional<std::int64_t> value_of(const clang::MacroInfo &macro,
                                                     llvm::StringRef name) const {
    std::string text;
    for (const clang::Token &token : macro.tokens())
      text += preprocessor_.getSpelling(token);
    if (text == name) // How an answer without a value is defined.
      return 0;
    std::int64_t value = 0;
    if (llvm::StringRef(text).trim("()").rtrim("uUlL").getAsInteger(0, value))
      return std::nullopt;
    return value;
  }

  Assumptions &out_;
  const clang::Preprocessor &preprocessor_;
  const clang::SourceManager &sources_;
};

void Assumptions::record(clang::Preprocessor &preprocessor, std::vector<DeviceMacro> answers) {
  answer_compiler_tests(preprocessor, std::move(answers),
                        [this](const DeviceMacro &test) { tested_.emplace(test.name, test); });
  preprocessor.addPPCallbacks(std::make_unique<Recorder>(*this, preprocessor));
}

void Assumptions::note_undefined(std::string_view name) {
  if (undefined_by_user_.contains(name))
    return;
  DeviceMacro &assumed =
      tested_.try_emplace(std::string(name), DeviceMacro{std::string(name)}).first->second;
  assumed.value = 0;
}

std::vector<DeviceMacro> Assumptions::list() const {
  std::vector<DeviceMacro> macros;
  macros.reserve(tested_.size());
  for (const auto &[name, macro] : tested_)
    macros.push_back(macro);
  return macros;
}

std::string Assumptions::guards() const {
  std::string text;
  for (const auto &[name, macro] : tested_) {
    std::string wrong =
        fmt::format("{}defined({})", macro.defined ? "!" : "", name.substr(0, name.find('(')));
    std::string assumed = macro.defined ? "defined" : "not defined";
    if (macro.defined && macro.value) {
      wrong += fmt::format(" || {} + 0 != {}", name, *macro.value);
      assumed = std::to_string(*macro.value);
    }
    text += fmt::format("#if {}\n#error kcheck rewrote this source for a device where {} is {}\n"
                        "#endif\n",
                        wrong, name, assumed);
  }
  return text;
}

} // namespace kcheck::passes

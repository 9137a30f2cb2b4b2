#include "passes/opencl/frontend/compiler_tests.h"

#include "passes/opencl/frontend/tokens.h"

#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>

namespace kcheck::passes {
namespace {

namespace tok = clang::tok;

constexpr std::array<std::string_view, 16> tests{"__has_attribute",
                                                 "__has_builtin",
                                                 "__has_c_attribute",
                                                 "__has_constexpr_builtin",
                                                 "__has_declspec_attribute",
                                                 "__has_extension",
                                                 "__has_feature",
                                                 "__has_include",
                                                 "__has_warning",
                                                 "__is_identifier",
                                                 "__is_target_arch",
                                                 "__is_target_environment",
                                                 "__is_target_os",
                                                 "__is_target_variant_environment",
                                                 "__is_target_variant_os",
                                                 "__is_target_vendor"};

class Answerer : public clang::PPCallbacks {
public:
  Answerer(clang::Preprocessor &preprocessor, std::vector<DeviceMacro> answers,
           std::function<void(DeviceMacro)> assume)
      : preprocessor_(preprocessor), answers_(std::move(answers)), assume_(std::move(assume)) {
    for (const std::string_view test : tests) {
      const clang::IdentifierInfo *name = preprocessor.getIdentifierInfo(test);
      clangs_own_[name] = preprocessor.getMacroInfo(name);
    }
  }

  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &definition,
                    clang::SourceRange /*range*/, const clang::MacroArgs *arguments) override {
    clang::MacroInfo &macro = *definition.getMacroInfo();
    if (arguments == nullptr || !clangs_own_.contains(name.getIdentifierInfo()) ||
        !is_builtin_definition(preprocessor_.getSourceManager(), macro.getDefinitionLoc()))
      return;
    const std::vector<clang::Token> test = whole_test(name, *arguments);
    std::string text;
    for (const clang::Token &token : test)
      text += preprocessor_.getSpelling(token);
    std::int64_t value = ask_clang(test, macro);
    // The device's compiler finds the user's own headers where this one does.
    if (!std::exchange(found_users_header_, false)) {
      if (const auto answer = std::ranges::find(answers_, text, &DeviceMacro::name);
          answer != answers_.end())
        value = answer->value.value_or(0);
      assume_({text, true, value});
    }
    // Clang reads the macro's one token only after this call.
    preprocessor_.CreateString(std::to_string(value),
                               const_cast<clang::Token &>(macro.getReplacementToken(0)));
  }

  void HasInclude(clang::SourceLocation /*at*/, llvm::StringRef /*name*/, bool /*is_angled*/,
                  clang::OptionalFileEntryRef file,
                  clang::SrcMgr::CharacteristicKind kind) override {
    found_users_header_ = file && kind == clang::SrcMgr::C_User;
  }

private:
  static clang::Token punctuation(tok::TokenKind kind, clang::SourceLocation at) {
    clang::Token token;
    token.startToken();
    token.setKind(kind);
    token.setLocation(at);
    return token;
  }

  // Clang expands macros in the name of an attribute or a header, and in no other operand.
  std::vector<clang::Token> whole_test(const clang::Token &name,
                                       const clang::MacroArgs &arguments) {
    const llvm::StringRef test = name.getIdentifierInfo()->getName();
    const clang::Token *operand = arguments.getUnexpArgument(0);
    if (test.ends_with("attribute") || (test == "__has_include" && operand->isNot(tok::less)))
      operand =
          const_cast<clang::MacroArgs &>(arguments).getPreExpArgument(0, preprocessor_).data();
    std::vector<clang::Token> tokens{name, punctuation(tok::l_paren, {})};
    preprocessor_.CreateString("(", tokens.back(), name.getLocation(), name.getLocation());
    tokens.insert(tokens.end(), operand, operand + clang::MacroArgs::getArgLength(operand));
    tokens.push_back(punctuation(tok::r_paren, {}));
    preprocessor_.CreateString(")", tokens.back(), name.getLocation(), name.getLocation());
    return tokens;
  }

  // Puts Clang's own macro back for as long as it takes to expand `test`.
  std::int64_t ask_clang(std::vector<clang::Token> test, clang::MacroInfo &stand_in) {
    clang::IdentifierInfo *name = test.front().getIdentifierInfo();
    test.push_back(punctuation(tok::eof, test.back().getLocation()));
    preprocessor_.appendDefMacroDirective(name, clangs_own_[name]);
    preprocessor_.EnterTokenStream(test, false, false);
    std::int64_t value = 0;
    clang::Token token;
    for (preprocessor_.Lex(token); token.isNot(tok::eof); preprocessor_.Lex(token))
      llvm::StringRef(preprocessor_.getSpelling(token)).rtrim('L').getAsInteger(10, value);
    preprocessor_.RemoveTopOfLexerStack();
    preprocessor_.appendDefMacroDirective(name, &stand_in);
    return value;
  }

  clang::Preprocessor &preprocessor_;
  std::vector<DeviceMacro> answers_;
  std::function<void(DeviceMacro)> assume_;
  llvm::DenseMap<const clang::IdentifierInfo *, clang::MacroInfo *> clangs_own_;
  bool found_users_header_ = false;
};

} // namespace

bool is_compiler_test(std::string_view macro) { return llvm::is_contained(tests, macro); }

std::string compiler_test_definitions() {
  std::string text;
  for (const std::string_view test : tests)
    text += fmt::format("#ifdef {0}\n#undef {0}\n#define {0}(operand) 0\n#endif\n", test);
  return text;
}

void answer_compiler_tests(clang::Preprocessor &preprocessor, std::vector<DeviceMacro> answers,
                           std::function<void(DeviceMacro)> assume) {
  preprocessor.addPPCallbacks(
      std::make_unique<Answerer>(preprocessor, std::move(answers), std::move(assume)));
}

} // namespace kcheck::passes

#include "passes/opencl/emit/header.h"
#include "passes/opencl/emit/printer.h"
#include "passes/opencl/instrument/forms.h"
#include "passes/opencl/instrument/lower/lower.h"

#include <llvm/ADT/Sequence.h>

namespace kcheck::passes {
namespace {

bool is_static_in_global_memory(const clang::VarDecl &variable) {
  return variable.isStaticLocal() && space_of(variable.getType()) == Space::Global;
}

// Whether `range` holds a name that `scope` declares ahead of it, or declares a type of its own.
bool depends_on_scope(const Tokens &tokens, TokenRange range, const clang::DeclContext &scope) {
  return llvm::any_of(scope.decls(), [&](const clang::Decl *declaration) {
    const auto *named = dyn_cast<clang::NamedDecl>(declaration);
    if (named == nullptr || named->isImplicit())
      return false;
    const unsigned declared = tokens.index_of(named->getLocation());
    if (declared >= range.begin)
      return declared < range.end && isa<clang::TagDecl>(named);
    if (const auto *enumeration = dyn_cast<clang::EnumDecl>(named);
        enumeration != nullptr && depends_on_scope(tokens, range, *enumeration))
      return true;
    return llvm::any_of(llvm::seq(range.begin, range.end), [&](unsigned index) {
      return tokens.is(index, clang::tok::identifier) &&
             tokens[index].text == tokens[declared].text;
    });
  });
}

std::vector<const clang::VarDecl *> statics_of(const clang::FunctionDecl &function) {
  std::vector<const clang::VarDecl *> statics;
  for (const clang::Decl *declaration : function.decls())
    if (const auto *variable = dyn_cast<clang::VarDecl>(declaration);
        variable != nullptr && is_static_in_global_memory(*variable))
      statics.push_back(variable);
  return statics;
}

// Whether the declaration has no second declarator and defines no type, which a copy would repeat.
bool declares_only(const Tokens &tokens, const clang::FunctionDecl &function) {
  const Header header(tokens, function);
  const unsigned separator = tokens.next_separator(header.begin);
  return (separator >= header.end || !tokens.is(separator, clang::tok::comma)) &&
         llvm::none_of(llvm::seq(header.begin, header.open),
                       [&](unsigned index) { return tokens.is(index, clang::tok::l_brace); });
}

// Returns the declarations, for a place ahead of the function.
Code move_statics(Source &source, const clang::FunctionDecl &function) {
  Code moved;
  TokenRange last;
  for (const clang::VarDecl *variable : statics_of(function)) {
    const std::optional<TokenRange> range = shared_declaration(source, *variable);
    if (!range)
      continue;
    source.edits.replace(source.tokens.at(variable->getLocation()), Layer::Name,
                         Code(variable_text(source, *variable)));
    if (std::exchange(last, *range) == *range)
      continue;
    source.edits.replace(*range, Layer::StandIn, Code(";"));
    moved.append(Moved{*range});
  }
  return moved;
}

std::string plain_copy(Program &program, Source &source, const clang::FunctionDecl &function,
                       TokenRange range) {
  Edits checked = std::exchange(source.edits, Edits(source.tokens));
  respell_for_plain_copy(program, source, function);
  const Edits plain = std::exchange(source.edits, std::move(checked));
  // A pragma that follows the last token is not this function's.
  return print_range(plain, source.ast.getSourceManager(), {range.begin, range.end - 1}) +
         source.tokens[range.end - 1].text + "\n";
}

} // namespace

std::optional<TokenRange> shared_declaration(const Source &source, const clang::VarDecl &variable) {
  if (!is_static_in_global_memory(variable))
    return std::nullopt;
  const Tokens &tokens = source.tokens;
  const unsigned begin = tokens.index_of(variable.getBeginLoc());
  const TokenRange range{begin, tokens.next_semicolon(begin) + 1};
  return depends_on_scope(tokens, range, *variable.getDeclContext()) ? std::nullopt
                                                                     : std::optional(range);
}

void add_plain_copies(Program &program) {
  const bool has_copies =
      takes_form(program, CodeForm::PlainCopies, program.global_variables.size()) &&
      llvm::all_of(program.functions, [](const Function &function) {
        const auto is_alone = [&](const clang::FunctionDecl *declaration) {
          return declaration->isImplicit() ||
                 function.source.ast.getSourceManager().isInSystemHeader(
                     declaration->getLocation()) ||
                 declares_only(function.source.tokens, *declaration);
        };
        return llvm::all_of(function.declaration.redecls(), is_alone) &&
               llvm::all_of(statics_of(function.declaration), [&](const clang::VarDecl *variable) {
                 return shared_declaration(function.source, *variable).has_value();
               });
      });
  for (Source &source : program.sources)
    for (const clang::Decl *declaration : source.ast.getTranslationUnitDecl()->decls()) {
      const auto *function = dyn_cast<clang::FunctionDecl>(declaration);
      if (function == nullptr || function->isImplicit() ||
          (!has_copies && statics_of(*function).empty()) ||
          source.ast.getSourceManager().isInSystemHeader(function->getLocation()) ||
          program.definition_of(*function) == nullptr)
        continue;
      const Header header(source.tokens, *function);
      const TokenRange range{header.begin, function->doesThisDeclarationHaveABody()
                                               ? source.tokens.range_of(*function->getBody()).end
                                               : header.end + 1};
      const std::string copy =
          has_copies ? "\n" + plain_copy(program, source, *function, range) : "";
      source.edits.replace(range, Layer::Outside,
                           Code(move_statics(source, *function), copy, range));
    }
}

} // namespace kcheck::passes

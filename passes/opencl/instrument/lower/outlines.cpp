#include "passes/opencl/instrument/lower/outlines.h"

#include "passes/opencl/instrument/forms.h"

#include <clang/Basic/CharInfo.h>
#include <llvm/ADT/StringMap.h>

namespace kcheck::passes {
namespace {

using Counts = llvm::DenseMap<const Function *, std::uint64_t>;

std::uint64_t checked_operations(const Function &function, Counts &counts) {
  if (const auto known = counts.find(&function); known != counts.end())
    return known->second;
  std::uint64_t count = llvm::count_if(function.operations, has_checks);
  for (const Call &call : function.calls)
    count += checked_operations(*call.callee, counts);
  return counts[&function] = count;
}

// Ahead of the user's declarations and pragmas.
bool is_known_at_the_top(clang::QualType type, const clang::LangOptions &language) {
  if (type->isPointerType())
    type = type->getPointeeType();
  if (const auto *vector = type->getAs<clang::VectorType>())
    type = vector->getElementType();
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double))
    return language.OpenCLVersion >= 120;
  return type->isVoidType() || type->isSpecificBuiltinType(clang::BuiltinType::Float) ||
         (type->isBuiltinType() && type->isIntegerType());
}

// A pragma holds only below where it stands. Older compilers want one for `atom_add` and its kin,
// and one such as FP_CONTRACT says how `a += b * c` rounds.
bool may_heed_a_pragma(const Source &source, const Access &access,
                       llvm::ArrayRef<Operand> operands) {
  if (access.site->builtin.starts_with("atom_"))
    return true;
  return access.site->access == AccessKind::Update &&
         llvm::any_of(operands,
                      [](const Operand &each) { return each.type->hasFloatingRepresentation(); }) &&
         llvm::any_of(llvm::make_second_range(source.tokens.pragmas),
                      [](llvm::StringRef text) { return !text.contains("EXTENSION"); });
}

bool is_name_character(char character) { return clang::isAsciiIdentifierContinue(character); }

// Nothing if the code names a generated variable that has no new name.
std::optional<std::string> renamed(const Code &code, const std::string &site,
                                   const llvm::StringMap<std::string> &new_names) {
  std::string text;
  for (const Code::Piece &piece : code.pieces()) {
    if (!std::holds_alternative<std::string>(piece))
      return std::nullopt;
    text += std::get<std::string>(piece);
  }
  std::string result;
  for (llvm::StringRef rest = text; !rest.empty();) {
    const bool is_site = rest.starts_with(site) && !is_name_character(rest[site.size()]);
    const llvm::StringRef word =
        rest.take_front(is_site ? site.size() : rest.find_if_not(is_name_character));
    rest = rest.drop_front(word.size());
    if (is_site)
      result += "kc_site";
    else if (const auto name = new_names.find(word); name != new_names.end())
      result += name->second;
    else if (word.starts_with("kc_") && !rest.starts_with("("))
      return std::nullopt;
    else
      result += word;
    const llvm::StringRef signs = rest.take_until(is_name_character);
    result += signs;
    rest = rest.drop_front(signs.size());
  }
  return result;
}

} // namespace

bool has_checks(const Operation &operation) {
  return llvm::any_of(operation.accesses, [](const Access &access) {
    return !access.preparations.empty() || !access.guards.empty() || !access.observers.empty() ||
           !access.afterwards.empty();
  });
}

Outlines::Outlines(Program &program) {
  Counts counts;
  for (const auto &[form, linkage] : {std::pair(CodeForm::OutlinesIfQuick, "KC_NOINLINE_IF_QUICK"),
                                      std::pair(CodeForm::Outlines, "KC_NOINLINE")})
    for (const Entry &entry : program.entries)
      if (takes_form(program, form, checked_operations(*entry.body, counts)))
        program.for_reachable(*entry.body,
                              [&](Function &function) { linkages_[&function] = linkage; });
}

std::optional<std::string> Outlines::call_for(Function &function, const Access &access,
                                              const Code &checked, clang::QualType result,
                                              llvm::ArrayRef<Operand> operands) {
  Source &source = function.source;
  const auto can_name = [&](clang::QualType type) {
    return is_known_at_the_top(type.getCanonicalType(), source.ast.getLangOpts());
  };
  // A private array whose address is passed on can no longer be kept in registers.
  if (!are_wanted_in(function) || access.space == Space::Private ||
      access.space == Space::Generic || !clang::isValidAsciiIdentifier(access.provenance) ||
      may_heed_a_pragma(source, access, operands) || !can_name(result) ||
      !llvm::all_of(llvm::map_range(operands, std::mem_fn(&Operand::type)), can_name))
    return std::nullopt;

  const std::string site = site_number(*access.site);
  llvm::StringMap<std::string> new_names{{access.provenance, "(*kc_provenance)"}};
  std::string parameters = "kc_context kc, uint kc_site, __private const kc_object *kc_provenance";
  std::string arguments = fmt::format("kc, {}, &{}", site, access.provenance);
  for (const auto [index, operand] : llvm::enumerate(operands)) {
    const std::string &name = new_names[operand.name] = fmt::format("kc_operand{}", index);
    parameters += ", " + source.types.declare(source.types.value_type(operand.type), name);
    arguments += ", " + operand.name;
  }
  const std::optional<std::string> body = renamed(checked, site, new_names);
  if (!body)
    return std::nullopt;

  const std::string start = fmt::format("{} {} ", linkages_[&function], source.types.name(result));
  const std::string rest = fmt::format("({}) {{\n  {}{};\n}}\n", parameters,
                                       result->isVoidType() ? "" : "return ", *body);
  const auto [entry, is_new] =
      names_.try_emplace({&source, start + rest}, fmt::format("kc_access{}", names_.size()));
  if (is_new)
    source.edits.before.append(start, entry->second, rest);
  return fmt::format("{}({})", entry->second, arguments);
}

} // namespace kcheck::passes

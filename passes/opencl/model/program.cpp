#include "passes/opencl/model/program.h"

namespace kcheck::passes {
namespace {

enum ObjectKey : std::uint8_t { Itself, Behind };

Scalar scalar_of(clang::QualType type, const clang::ASTContext &ast) {
  using Kind = Scalar::Kind;
  const auto size = static_cast<unsigned>(bytes_of(type, ast));
  if (type->isPointerType())
    return {Kind::Pointer, size};
  if (type->isRealFloatingType())
    return {Kind::Float, size};
  return {type->isSignedIntegerOrEnumerationType() ? Kind::Signed : Kind::Unsigned, size};
}

std::string written_name(clang::QualType type, const clang::ASTContext &ast) {
  clang::PrintingPolicy policy = ast.getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  clang::Qualifiers dropped;
  type = ast.getUnqualifiedArrayType(type, dropped);
  if (const auto *vector = dyn_cast<clang::VectorType>(type.getTypePtr()))
    return fmt::format("{}{}", written_name(vector->getElementType(), ast),
                       vector->getNumElements());
  const std::string text = type.getAsString(policy);
  llvm::StringRef name = text;
  return name.consume_front("unsigned ") ? "u" + name.str() : text;
}

// The name by which the linker knows the function.
llvm::StringRef symbol_of(const clang::FunctionDecl &function) {
  if (const auto *alias = function.getAttr<clang::AliasAttr>())
    return alias->getAliasee();
  const auto *label = function.getAttr<clang::AsmLabelAttr>();
  return label != nullptr ? label->getLabel() : function.getName();
}

} // namespace

bool Function::is_tracked(const clang::VarDecl *variable) const {
  return variable != nullptr && variable->getType()->isPointerType() &&
         variable->hasLocalStorage() && space_of(variable->getType()) == Space::Private &&
         !address_taken.contains(variable);
}

void Function::declare(std::string_view declaration_text) {
  declarations += fmt::format("\n    {};", declaration_text);
}

void Function::declare(clang::QualType type, const std::string &name, std::string_view core) {
  const std::string text = source.types.declare(source.types.value_type(type), name, core);
  const clang::TagDecl *tag = local_tag_in(type);
  if (tag == nullptr) {
    declare(text);
    return;
  }
  // The type is unknown at the top of the function, so this follows its definition.
  const unsigned end = source.tokens.next_semicolon(source.tokens.index_of(tag->getEndLoc()) + 1);
  source.edits.insert_after(end, " " + text + ";");
}

const clang::ParentMap &Function::parents() const {
  if (!parent_map)
    parent_map = std::make_shared<clang::ParentMap>(declaration.getBody());
  return *parent_map;
}

bool Program::reaches_barrier(const Function &from) const {
  return reaches(from, [](const Function &function) { return !function.barriers.empty(); });
}

void Program::for_reachable(const Function &from, llvm::function_ref<void(Function &)> visit) {
  for (const unsigned index : from.reachable.set_bits())
    visit(functions[index]);
}

std::vector<Access *> Program::accesses_from(const Function &from) const {
  std::vector<Access *> accesses;
  for (const unsigned index : from.reachable.set_bits())
    llvm::append_range(accesses, functions[index].accesses);
  return accesses;
}

void Program::for_sites_in(const Function &function, const Loop &loop,
                           llvm::function_ref<void(const Site &)> visit) {
  for (std::size_t index = loop.first_site; index < loop.end_site; ++index) {
    const Site &site = function.sites[index];
    visit(site);
    if (site.kind == Site::Kind::Call)
      for_reachable(functions[site.callee],
                    [&](const Function &callee) { llvm::for_each(callee.sites, visit); });
  }
}

bool Program::reaches(const Function &from,
                      llvm::function_ref<bool(const Function &)> wanted) const {
  return llvm::any_of(from.reachable.set_bits(),
                      [&](unsigned index) { return wanted(functions[index]); });
}

Function *Program::definition_of(const clang::FunctionDecl &declaration) {
  if (const clang::FunctionDecl *definition = nullptr; declaration.hasBody(definition))
    return definitions.lookup(definition);
  if (is_builtin(declaration) || !declaration.isExternallyVisible())
    return nullptr;
  const auto signature = [](const clang::FunctionDecl &function) {
    return function.hasAttr<clang::OverloadableAttr>()
               ? function.getType().getCanonicalType().getAsString()
               : "";
  };
  for (Function &function : functions)
    if (function.declaration.isExternallyVisible() &&
        symbol_of(function.declaration) == symbol_of(declaration) &&
        signature(function.declaration) == signature(declaration))
      return &function;
  return nullptr;
}

unsigned Program::type_of(const Source &source, clang::QualType type) {
  const auto [entry, is_new] =
      type_indices.try_emplace(type.getUnqualifiedType().getAsOpaquePtr(), manifest.types.size());
  const unsigned index = entry->second;
  if (!is_new)
    return index;
  manifest.types.emplace_back();

  const clang::ASTContext &ast = source.ast;
  Type described{.kind = Type::Kind::Opaque, .name = written_name(type, ast)};
  if (const auto *atomic = type->getAs<clang::AtomicType>())
    type = atomic->getValueType();
  if (!type->isIncompleteType())
    described.size = bytes_of(type, ast);
  if (type->isIncompleteType()) {
    described.kind = Type::Kind::Void;
  } else if (const auto *vector = type->getAs<clang::VectorType>()) {
    described.kind = Type::Kind::Vector;
    described.scalar = scalar_of(vector->getElementType(), ast);
    described.count = vector->getNumElements();
  } else if (const clang::ConstantArrayType *array = ast.getAsConstantArrayType(type)) {
    described.kind = Type::Kind::Array;
    described.count = array->getZExtSize();
    described.fields.push_back({.type = type_of(source, array->getElementType())});
  } else if (const clang::RecordDecl *record = type->getAsRecordDecl()) {
    described.kind = record->isUnion() ? Type::Kind::Union : Type::Kind::Struct;
    for (const clang::FieldDecl *field : record->fields())
      described.fields.push_back({field->getNameAsString(),
                                  ast.getFieldOffset(field) / ast.getCharWidth(),
                                  type_of(source, field->getType())});
  } else if (type->isScalarType()) {
    described.kind = Type::Kind::Scalar;
    described.scalar = scalar_of(type, ast);
  }
  if (type->isPointerType() && insight.needs_every_launch()) {
    described.pointee = type_of(source, type->getPointeeType());
    described.pointee_space = space_of(type->getPointeeType());
  }
  manifest.types[index] = std::move(described);
  return index;
}

namespace {

unsigned add_object(Program &program, ObjectSource declared, Object object, clang::QualType type) {
  const clang::ASTContext &ast = declared.source->ast;
  object.space = space_of(type);
  if (!object.is_argument) {
    if (!type->isIncompleteType())
      object.size = bytes_of(type, ast);
    while (const clang::ConstantArrayType *array = ast.getAsConstantArrayType(type)) {
      object.extents.push_back(array->getZExtSize());
      type = array->getElementType();
    }
  }
  object.element = program.type_of(*declared.source, type);
  if (!object.is_argument && object.space == Space::Global)
    program.global_variables.push_back(program.objects.size());
  program.manifest.objects.push_back(std::move(object));
  program.objects.push_back(declared);
  return program.objects.size() - 1;
}

// Units that are linked together share their external variables.
std::optional<unsigned> linked_object(const Program &program, const clang::VarDecl &variable) {
  if (program.sources.size() == 1 || !variable.hasExternalFormalLinkage())
    return std::nullopt;
  for (unsigned index = 0; index < program.objects.size(); ++index) {
    const clang::VarDecl *other = program.objects[index].declaration;
    if (other != nullptr && other->hasExternalFormalLinkage() &&
        other->getName() == variable.getName())
      return index;
  }
  return std::nullopt;
}

} // namespace

unsigned Program::object_of(Source &source, const clang::VarDecl &variable) {
  const auto [entry, is_new] = object_indices.try_emplace({variable.getCanonicalDecl(), Itself});
  if (!is_new)
    return entry->second;
  if (const std::optional<unsigned> linked = linked_object(*this, variable))
    return entry->second = *linked;
  const clang::VarDecl &complete = *variable.getMostRecentDecl();
  return entry->second = add_object(
             *this, {&source, &complete},
             {.name = variable.getNameAsString(), .declared = source.places.position_of(complete)},
             complete.getType());
}

unsigned Program::object_behind(Source &source, const clang::ParmVarDecl &argument) {
  const auto [entry, is_new] = object_indices.try_emplace({&argument, Behind});
  if (is_new)
    entry->second = add_object(*this, {&source, &argument},
                               {.name = argument.getNameAsString(),
                                .is_argument = true,
                                .declared = source.places.position_of(argument)},
                               argument.getType()->getPointeeType());
  return entry->second;
}

unsigned Program::object_of(Source &source, const clang::Expr &pointer_to_literal) {
  const auto [entry, is_new] = object_indices.try_emplace({&pointer_to_literal, Itself});
  if (!is_new)
    return entry->second;
  const clang::Expr &literal =
      *cast<clang::Expr>(*pointer_to_literal.IgnoreParens()->child_begin());
  const Place place = source.places.place_of(literal.getSourceRange(), literal.getBeginLoc());
  return entry->second = add_object(*this, {&source, nullptr},
                                    {.name = source.tokens.text_of(literal), .declared = place.at},
                                    literal.getType());
}

} // namespace kcheck::passes

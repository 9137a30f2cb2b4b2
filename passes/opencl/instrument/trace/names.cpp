// The names that a debugger's expressions can use.
#include "passes/opencl/instrument/trace/trace.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::passes {
namespace {

constexpr std::uint64_t largest_constant = 1 << 20;

// Writes an initialiser's bytes. Clang evaluates no whole array or struct of C.
class Image {
public:
  Image(const clang::ASTContext &ast, std::size_t size) : ast_(ast), bytes_(size, '\0') {}

  // Empty if any part is not a number.
  std::string of(const clang::Expr &initialiser) { return add(initialiser, 0) ? bytes_ : ""; }

private:
  bool add(const clang::Expr &written, std::size_t at) {
    const clang::Expr &part = *written.IgnoreParens();
    const clang::QualType type = part.getType();
    if (const auto *text = dyn_cast<clang::StringLiteral>(&part)) {
      text->getBytes().str().copy(&bytes_[at], bytes_of(type, ast_));
      return true;
    }
    if (const auto *list = dyn_cast<clang::InitListExpr>(&part); list && type->isAggregateType())
      return add_list(*list, at);
    clang::Expr::EvalResult result;
    return isa<clang::ImplicitValueInitExpr>(part) ||
           (part.EvaluateAsRValue(result, ast_) && add_value(result.Val, at));
  }

  bool add_list(const clang::InitListExpr &list, std::size_t at) {
    const clang::RecordDecl *record = list.getType()->getAsRecordDecl();
    std::vector<std::size_t> offsets;
    if (record != nullptr)
      for (const clang::FieldDecl *field : record->fields())
        offsets.push_back(ast_.getFieldOffset(field) / ast_.getCharWidth());
    for (const auto [index, part] : llvm::enumerate(list.inits()))
      if (!add(*part, at + (record != nullptr ? offsets.at(index)
                                              : index * bytes_of(part->getType(), ast_))))
        return false;
    return true;
  }

  bool add_value(const clang::APValue &value, std::size_t &at) {
    if (value.isVector())
      return std::all_of(&value.getVectorElt(0), &value.getVectorElt(0) + value.getVectorLength(),
                         [&](const clang::APValue &lane) { return add_value(lane, at); });
    if (!value.isInt() && !value.isFloat())
      return false;
    const llvm::APInt bits =
        value.isInt() ? llvm::APInt(value.getInt()) : value.getFloat().bitcastToAPInt();
    const unsigned size = (bits.getBitWidth() + 7) / 8;
    llvm::StoreIntToMemory(bits, reinterpret_cast<std::uint8_t *>(&bytes_[at]), size);
    at += size;
    return true;
  }

  const clang::ASTContext &ast_;
  std::string bytes_;
};

class NameLister {
public:
  NameLister(Program &program, Source &source)
      : program_(program), outline_(program.manifest.outline), source_(source) {}

  void list() {
    for (const clang::Decl *declaration : source_.ast.getTranslationUnitDecl()->decls())
      if (!source_.ast.getSourceManager().isInSystemHeader(declaration->getLocation()))
        add(*declaration, {.scope_end = UINT_MAX});
    for (const Function &function : program_.functions) {
      if (&function.source != &source_)
        continue;
      const clang::Stmt &body = *function.declaration.getBody();
      const TokenRange range = source_.tokens.range_of(body);
      for (const clang::ParmVarDecl *parameter : function.declaration.parameters())
        add(*parameter, {.function = function.index,
                         .is_parameter = true,
                         .scope_begin = range.begin,
                         .scope_end = range.end});
      walk(body, function, range.end);
    }
    llvm::append_range(outline_.constants, source_.unit.macros());
  }

private:
  void walk(const clang::Stmt &node, const Function &function, unsigned scope_end) {
    if (isa<clang::CompoundStmt, clang::ForStmt>(node))
      scope_end = source_.tokens.range_of(node).end;
    if (const auto *declarations = dyn_cast<clang::DeclStmt>(&node))
      for (const clang::Decl *declaration : declarations->decls())
        add(*declaration, {.function = function.index,
                           .scope_begin = source_.tokens.range_of(node).end,
                           .scope_end = scope_end});
    for (const clang::Stmt *child : node.children())
      if (child != nullptr && !isa<clang::Expr>(child))
        walk(*child, function, scope_end);
  }

  void add(const clang::Decl &declaration, Variable listed) {
    if (const auto *enumeration = dyn_cast<clang::EnumDecl>(&declaration))
      for (const clang::EnumConstantDecl *enumerator : enumeration->enumerators())
        outline_.constants.push_back({enumerator->getNameAsString(),
                                      "(" + llvm::toString(enumerator->getInitVal(), 10) + ")"});
    const auto *variable = dyn_cast<clang::VarDecl>(&declaration);
    if (variable == nullptr || variable->getIdentifier() == nullptr || variable->isImplicit() ||
        variable->getType()->isIncompleteType() || is_opaque(variable->getType()))
      return;
    const Space space = space_of(variable->getType());
    // Every kernel's bindings are settled, and have all those in global memory that are used.
    if (space == Space::Global && !variable->isUsed())
      return;
    listed.object = program_.object_of(source_, *variable);
    listed.type = program_.type_of(source_, variable->getType());
    const std::uint64_t size = program_.manifest.types[listed.type].size;
    if (space == Space::Constant && variable->hasInit() && size <= largest_constant)
      listed.initial = Image(source_.ast, size).of(*variable->getInit());
    outline_.variables.push_back(std::move(listed));
  }

  Program &program_;
  Outline &outline_;
  Source &source_;
};

} // namespace

void list_names(Program &program, Source &source) { NameLister(program, source).list(); }

} // namespace kcheck::passes

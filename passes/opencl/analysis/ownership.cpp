#include "passes/opencl/analysis/ownership.h"

namespace kcheck::passes {
namespace {

struct Symbol {
  enum class Kind : std::uint8_t { GlobalId, GlobalSize, Argument };
  Kind kind = Kind::GlobalId;
  unsigned index = 0; // A dimension, or an argument's position.
  friend auto operator<=>(const Symbol &, const Symbol &) = default;
};

// A sum of products, modulo 2^32. Indices that differ there differ in any wider type too, and no
// overflow in types of 32 bits or more changes it.
using Product = std::multiset<Symbol>;
using Polynomial = std::map<Product, std::uint32_t>;

constexpr std::size_t most_terms = 16;
constexpr std::size_t most_factors = 4;

std::optional<Polynomial> combine(clang::BinaryOperatorKind operation, const Polynomial &left,
                                  const Polynomial &right) {
  Polynomial result;
  if (operation == clang::BO_Mul) {
    for (const auto &[left_product, left_factor] : left)
      for (const auto &[right_product, right_factor] : right) {
        Product product = left_product;
        product.insert(right_product.begin(), right_product.end());
        if (product.size() > most_factors)
          return std::nullopt;
        result[product] += left_factor * right_factor;
      }
  } else if (clang::BinaryOperator::isAdditiveOp(operation)) {
    result = left;
    for (const auto &[product, factor] : right)
      result[product] += operation == clang::BO_Add ? factor : 0 - factor;
  } else {
    return std::nullopt;
  }
  std::erase_if(result, [](const auto &term) { return term.second == 0; });
  return result.size() <= most_terms ? std::optional(result) : std::nullopt;
}

class IndexReader {
public:
  explicit IndexReader(const Function &kernel) : kernel_(kernel), ast_(kernel.source.ast) {
    for (const clang::Stmt *node : evaluated_nodes(*kernel.declaration.getBody()))
      if (const clang::Expr *changed = changed_by(*node))
        changed_.insert(variable_named(*changed));
  }

  // The index at which `access` reaches `argument`, if it stays within that one element.
  std::optional<Polynomial> index_of(const Access &access, const clang::ParmVarDecl &argument) {
    const Lvalue &target = access.target;
    if (argument.getDeclContext() != &kernel_.declaration || target.pointer_index == nullptr ||
        !target.subscripts.empty() || !is_fixed(argument) ||
        variable_named(*target.pointer->IgnoreParenImpCasts()) != &argument)
      return std::nullopt;
    return read(*target.pointer_index);
  }

private:
  [[nodiscard]] bool is_fixed(const clang::VarDecl &variable) const {
    return variable.hasLocalStorage() && space_of(variable.getType()) == Space::Private &&
           !changed_.contains(&variable) && !kernel_.address_taken.contains(&variable);
  }

  std::optional<Polynomial> read(const clang::Expr &outer) {
    const clang::Expr &expression = *outer.IgnoreParens();
    if (!expression.getType()->isIntegerType() || ast_.getIntWidth(expression.getType()) < 32)
      return std::nullopt;
    if (const auto *binary = dyn_cast<clang::BinaryOperator>(&expression)) {
      const std::optional<Polynomial> left = read(*binary->getLHS());
      const std::optional<Polynomial> right = left ? read(*binary->getRHS()) : std::nullopt;
      return left && right ? combine(binary->getOpcode(), *left, *right) : std::nullopt;
    }
    if (const auto *literal = dyn_cast<clang::IntegerLiteral>(&expression))
      return Polynomial{{{}, static_cast<std::uint32_t>(literal->getValue().getLimitedValue())}};
    if (const auto *conversion = dyn_cast<clang::CastExpr>(&expression))
      return read(*conversion->getSubExpr());
    if (const auto *call = dyn_cast<clang::CallExpr>(&expression))
      return read_call(*call);
    const clang::VarDecl *variable = variable_named(expression);
    return variable != nullptr && is_fixed(*variable) ? read_variable(*variable) : std::nullopt;
  }

  [[nodiscard]] std::optional<Polynomial> read_call(const clang::CallExpr &call) const {
    const std::optional<GlobalQuery> query = as_global_query(call, ast_);
    if (!query)
      return std::nullopt;
    const Symbol::Kind kind = query->is_size ? Symbol::Kind::GlobalSize : Symbol::Kind::GlobalId;
    return Polynomial{{{{kind, query->dimension}}, 1}};
  }

  std::optional<Polynomial> read_variable(const clang::VarDecl &variable) {
    if (const auto *argument = dyn_cast<clang::ParmVarDecl>(&variable))
      return Polynomial{{{{Symbol::Kind::Argument, argument->getFunctionScopeIndex()}}, 1}};
    // The entry is made first, so that `int i = i;` finds nothing.
    const auto [entry, is_new] = variables_.try_emplace(&variable);
    if (is_new && variable.hasInit())
      entry->second = read(*variable.getInit());
    return entry->second;
  }

  const Function &kernel_;
  const clang::ASTContext &ast_;
  llvm::DenseSet<const clang::VarDecl *> changed_;
  std::map<const clang::VarDecl *, std::optional<Polynomial>> variables_;
};

// Nothing unless each id occurs in one term at most, with no other id.
std::optional<std::array<Stride, 3>> strides_in(const Polynomial &index) {
  std::array<Stride, 3> strides{};
  for (const auto &[product, factor] : index) {
    if (product.empty() || product.begin()->kind != Symbol::Kind::GlobalId)
      continue;
    Stride &stride = strides.at(product.begin()->index);
    if (stride.factor != 0)
      return std::nullopt;
    stride.factor = factor;
    for (const Symbol &symbol : llvm::drop_begin(product)) {
      if (symbol.kind == Symbol::Kind::GlobalId)
        return std::nullopt;
      (symbol.kind == Symbol::Kind::Argument ? stride.arguments : stride.global_sizes)
          .push_back(symbol.index);
    }
  }
  return strides;
}

} // namespace

void find_owned_elements(Program &program, Entry &entry) {
  const Function &kernel = *entry.body;
  IndexReader reader(kernel);
  // By object: the index that all of its accesses so far share.
  std::map<unsigned, std::optional<Polynomial>> indices;
  for (const Access *access : program.accesses_from(kernel))
    for (const unsigned object : access->site->objects) {
      const auto *argument =
          dyn_cast_or_null<clang::ParmVarDecl>(program.objects[object].declaration);
      const std::optional<Polynomial> index =
          argument != nullptr ? reader.index_of(*access, *argument) : std::nullopt;
      if (const auto known = indices.try_emplace(object, index).first; known->second != index)
        known->second.reset();
    }
  for (Binding &binding : entry.description.bindings)
    if (const std::optional<Polynomial> &index = indices[binding.object])
      binding.strides = strides_in(*index);
}

} // namespace kcheck::passes

#include "passes/opencl/frontend/lvalue.h"

namespace kcheck::passes {
namespace {

// The array that `base` decays from, if its extent is binding. A struct's last member with at most
// one element is the usual way to spell a flexible one.
const clang::Expr *bounded_array(const clang::Expr &base, const clang::ASTContext &ast) {
  const auto *decay = dyn_cast<clang::ImplicitCastExpr>(base.IgnoreParens());
  if (decay == nullptr || decay->getCastKind() != clang::CK_ArrayToPointerDecay)
    return nullptr;
  const clang::Expr *array = decay->getSubExpr()->IgnoreParens();
  const bool is_flexible =
      array->isFlexibleArrayMemberLike(
          const_cast<clang::ASTContext &>(ast),
          clang::LangOptions::StrictFlexArraysLevelKind::OneZeroOrIncomplete) &&
      isa<clang::MemberExpr>(array);
  return ast.getAsConstantArrayType(array->getType()) != nullptr && !is_flexible ? array : nullptr;
}

class Describer {
public:
  explicit Describer(const clang::ASTContext &ast) : ast_(ast) {}

  Lvalue describe(const clang::Expr &expression) {
    descend(expression);
    if (!lvalue_.type->isIncompleteType())
      limit_alignment(ast_.getTypeAlignInChars(lvalue_.type.getCanonicalType()).getQuantity());
    return std::move(lvalue_);
  }

private:
  void descend(const clang::Expr &outer) {
    const clang::Expr *expression = outer.IgnoreParens();
    if (const auto *swizzle = dyn_cast<clang::ExtVectorElementExpr>(expression)) {
      select_lanes(*swizzle);
      return;
    }
    if (const auto *subscript = dyn_cast<clang::ArraySubscriptExpr>(expression)) {
      if (subscript->getBase()->getType()->isVectorType()) {
        select_lane(*subscript);
        return;
      }
      select_element(*subscript);
    } else if (const auto *member = dyn_cast<clang::MemberExpr>(expression)) {
      enter(*member->getBase(), member->isArrow());
      limit_alignment(ast_.getFieldOffset(member->getMemberDecl()) / ast_.getCharWidth());
    } else if (const auto *unary = dyn_cast<clang::UnaryOperator>(expression);
               unary != nullptr && unary->getOpcode() == clang::UO_Deref) {
      enter(*unary->getSubExpr(), true);
    } else if (const clang::Expr *number = complex_number_around(*expression)) {
      descend(*number);
      lvalue_.whole = expression;
      lvalue_.type = ast_.getQualifiedType(expression->getType(), lvalue_.type.getQualifiers());
      return;
    } else {
      lvalue_.variable = variable_named(*expression);
      align_as(expression->getType());
    }
    lvalue_.whole = expression;
    lvalue_.type = expression->getType();
  }

  void enter(const clang::Expr &base, bool through_pointer) {
    if (!through_pointer) {
      descend(base);
      return;
    }
    lvalue_.pointer = &base;
    lvalue_.type = base.getType()->getPointeeType();
    align_as(lvalue_.type);
  }

  void select_element(const clang::ArraySubscriptExpr &subscript) {
    const clang::Expr *array = bounded_array(*subscript.getBase(), ast_);
    enter(array != nullptr ? *array : *subscript.getBase(), array == nullptr);
    if (!subscript.getType()->isIncompleteType())
      limit_alignment(bytes_of(subscript.getType(), ast_));
    if (array == nullptr) {
      lvalue_.pointer_index = subscript.getIdx();
      return;
    }
    if (lvalue_.pointer == nullptr && lvalue_.variable == nullptr &&
        lvalue_.temporary_array == nullptr)
      lvalue_.temporary_array = subscript.getBase();
    const std::uint64_t extent = ast_.getAsConstantArrayType(array->getType())->getZExtSize();
    if (index_within(subscript, extent))
      return;
    if (subscript.getIdx()->isEvaluatable(ast_))
      lvalue_.stray = {&subscript, extent};
    if (isa<clang::DeclRefExpr>(array))
      lvalue_.may_leave_variable = true;
    else
      lvalue_.subscripts.push_back({&subscript, extent});
  }

  void select_lanes(const clang::ExtVectorElementExpr &swizzle) {
    enter(*swizzle.getBase(), swizzle.isArrow());
    llvm::SmallVector<unsigned, 4> lanes;
    swizzle.getEncodedElementAccess(lanes);
    if (!lvalue_.lanes.empty())
      for (unsigned &lane : lanes)
        lane = lvalue_.lanes[std::min<std::size_t>(lane, lvalue_.lanes.size() - 1)];
    lvalue_.lanes = lanes;
    lvalue_.swizzle += "." + swizzle.getAccessor().getName().str();
  }

  void select_lane(const clang::ArraySubscriptExpr &subscript) {
    descend(*subscript.getBase());
    const unsigned extent =
        subscript.getBase()->getType()->castAs<clang::VectorType>()->getNumElements();
    if (const std::optional<std::uint64_t> lane = index_within(subscript, extent)) {
      lvalue_.lanes = {static_cast<unsigned>(*lane)};
      lvalue_.swizzle = fmt::format(".s{:x}", *lane);
    } else {
      lvalue_.subscripts.push_back({&subscript, extent});
      lvalue_.lane_is_subscript = true;
    }
  }

  [[nodiscard]] std::optional<std::uint64_t>
  index_within(const clang::ArraySubscriptExpr &subscript, std::uint64_t extent) const {
    clang::Expr::EvalResult index;
    if (!subscript.getIdx()->EvaluateAsInt(index, ast_) || index.Val.getInt().isNegative() ||
        index.Val.getInt().getZExtValue() >= extent)
      return std::nullopt;
    return index.Val.getInt().getZExtValue();
  }

  void align_as(clang::QualType type) {
    if (!type->isIncompleteType())
      lvalue_.alignment = ast_.getTypeAlignInChars(type).getQuantity();
  }

  void limit_alignment(std::uint64_t offset) {
    lvalue_.alignment = llvm::MinAlign(lvalue_.alignment, offset);
  }

  const clang::ASTContext &ast_;
  Lvalue lvalue_;
};

} // namespace

Lvalue describe_lvalue(const clang::Expr &expression, const clang::ASTContext &ast) {
  return Describer(ast).describe(expression);
}

const clang::VarDecl *variable_named(const clang::Expr &expression) {
  const auto *name = dyn_cast<clang::DeclRefExpr>(expression.IgnoreParens());
  return name != nullptr ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
}

const clang::Expr *lvalue_read_by(const clang::Stmt &node) {
  if (const auto *bits = dyn_cast<clang::AsTypeExpr>(&node))
    return bits->getSrcExpr()->isLValue() ? bits->getSrcExpr() : nullptr;
  const auto *read = dyn_cast<clang::CastExpr>(&node);
  return read && read->getCastKind() == clang::CK_LValueToRValue ? read->getSubExpr() : nullptr;
}

const clang::Expr *changed_by(const clang::Stmt &node) {
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(&node))
    return unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
  const auto *binary = dyn_cast<clang::BinaryOperator>(&node);
  return binary != nullptr && binary->isAssignmentOp() ? binary->getLHS() : nullptr;
}

const clang::Expr *complex_number_around(const clang::Expr &part) {
  const auto *unary = dyn_cast<clang::UnaryOperator>(&part);
  return unary != nullptr && unary->isLValue() &&
                 (unary->getOpcode() == clang::UO_Real || unary->getOpcode() == clang::UO_Imag)
             ? unary->getSubExpr()
             : nullptr;
}

const clang::ArraySubscriptExpr *as_loose_lane(const clang::Expr &expression) {
  const auto *subscript = dyn_cast<clang::ArraySubscriptExpr>(expression.IgnoreParens());
  if (subscript == nullptr || !subscript->getBase()->getType()->isVectorType())
    return nullptr;
  const clang::Expr *vector = subscript->getBase()->IgnoreParens();
  return !vector->isLValue() || isa<clang::ExtVectorElementExpr>(vector) ? subscript : nullptr;
}

} // namespace kcheck::passes

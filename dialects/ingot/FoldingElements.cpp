// Arithmetic on single elements at compile time, with the edge cases of ElementwiseOps.td.

#include "dialects/ingot/FoldingParts.h"

#include "llvm/ADT/APSInt.h"

#include <cmath>

using namespace mlir;

namespace ingot::folding {

using Result = std::optional<APInt>;

constexpr APFloat::roundingMode nearest = APFloat::rmNearestTiesToEven;

static const llvm::fltSemantics &getSemantics(Type type) {
  return cast<FloatType>(type).getFloatSemantics();
}

static APFloat roundTo(APFloat x, const llvm::fltSemantics &semantics) {
  bool losesInformation = false;
  x.convert(semantics, nearest, &losesInformation);
  return x;
}

static APFloat roundToIntegral(APFloat x, APFloat::roundingMode mode) {
  x.roundToIntegral(mode);
  return x;
}

/// A `double` is wide enough that rounding its root a second time changes nothing.
static APFloat squareRoot(const APFloat &x) {
  return roundTo(APFloat(std::sqrt(x.convertToDouble())), x.getSemantics());
}

static APFloat truncatedRemainder(APFloat x, const APFloat &y) {
  x.mod(y);
  return x;
}

static std::optional<APFloat> evaluateFloats(Operation *op, const APFloat &x, const APFloat &y) {
  return llvm::TypeSwitch<Operation *, std::optional<APFloat>>(op)
      .Case([&](NegOp) { return -x; })
      .Case([&](AbsOp) { return llvm::abs(x); })
      .Case([&](FloorOp) { return roundToIntegral(x, APFloat::rmTowardNegative); })
      .Case([&](CeilOp) { return roundToIntegral(x, APFloat::rmTowardPositive); })
      .Case([&](RoundOp) { return roundToIntegral(x, nearest); })
      .Case([&](SqrtOp) { return squareRoot(x); })
      .Case([&](AddOp) { return x + y; })
      .Case([&](SubOp) { return x - y; })
      .Case([&](MulOp) { return x * y; })
      .Case([&](DivOp) { return x / y; })
      .Case([&](RemOp) { return truncatedRemainder(x, y); })
      .Case([&](MaxOp) { return llvm::maximum(x, y); })
      .Case([&](MinOp) { return llvm::minimum(x, y); })
      .Default(std::nullopt);
}

static unsigned clampShift(const APSInt &amount) {
  return amount.isNegative() ? 0 : amount.getLimitedValue(amount.getBitWidth() - 1);
}

static Result evaluateIntegers(Operation *op, const APSInt &x, const APSInt &y) {
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([&](NegOp) { return -x; })
      .Case([&](AbsOp) { return x.isNegative() ? -x : x; })
      .Case([&](NotOp) { return ~x; })
      .Case([&](AddOp) { return x + y; })
      .Case([&](SubOp) { return x - y; })
      .Case([&](MulOp) { return x * y; })
      .Case([&](DivOp) { return y.isZero() ? x : x / y; })
      .Case([&](RemOp) { return y.isZero() ? y : x % y; })
      .Case([&](MaxOp) { return std::max(x, y); })
      .Case([&](MinOp) { return std::min(x, y); })
      .Case([&](AndOp) { return x & y; })
      .Case([&](OrOp) { return x | y; })
      .Case([&](XorOp) { return x ^ y; })
      .Case([&](ShiftLeftOp) { return x << clampShift(y); })
      .Case([&](ShiftRightOp) { return x >> clampShift(y); })
      .Default(std::nullopt);
}

template <typename Number>
static bool holds(const Number &x, Predicate predicate, const Number &y) {
  switch (predicate) {
  case Predicate::Equal:
    return x == y;
  case Predicate::NotEqual:
    return x != y;
  case Predicate::Less:
    return x < y;
  case Predicate::LessEqual:
    return x <= y;
  case Predicate::Greater:
    return x > y;
  case Predicate::GreaterEqual:
    return x >= y;
  }
  llvm_unreachable("unknown predicate");
}

static APInt convertFloat(const APFloat &x, Type to) {
  if (isa<FloatType>(to))
    return roundTo(x, getSemantics(to)).bitcastToAPInt();
  if (to.isInteger(1))
    return APInt(1, !x.isZero());
  // `convertToInteger` saturates, and gives 0 for NaN.
  APSInt wide(64, to.isUnsignedInteger(64));
  bool isExact = false;
  x.convertToInteger(wide, APFloat::rmTowardZero, &isExact);
  return wide.extOrTrunc(to.getIntOrFloatBitWidth());
}

static APInt convertInteger(const APSInt &x, Type to) {
  if (to.isInteger(1))
    return APInt(1, !x.isZero());
  if (!isa<FloatType>(to))
    return x.extOrTrunc(to.getIntOrFloatBitWidth());
  APFloat result(getSemantics(to));
  result.convertFromAPInt(x, x.isSigned(), nearest);
  return result.bitcastToAPInt();
}

static Result evaluateExactly(Operation *op, ArrayRef<APInt> inputs) {
  if (isa<SelectOp>(op))
    return inputs[0].isZero() ? inputs[2] : inputs[1];
  if (isa<BitcastOp>(op))
    return inputs[0];

  Type type = getElementTypeOrSelf(op->getOperand(0));
  Type resultType = getElementTypeOrSelf(op->getResult(0));
  auto comparison = dyn_cast<CompareOp>(op);
  if (!isa<FloatType>(type)) {
    APSInt x(inputs.front(), isUnsigned(type));
    APSInt y(inputs.back(), isUnsigned(type));
    if (comparison)
      return APInt(1, holds(x, comparison.getPredicate(), y));
    return isa<ConvertOp>(op) ? convertInteger(x, resultType) : evaluateIntegers(op, x, y);
  }

  APFloat x(getSemantics(type), inputs.front());
  APFloat y(getSemantics(type), inputs.back());
  if (comparison)
    return APInt(1, holds(x, comparison.getPredicate(), y));
  if (isa<ConvertOp>(op))
    return convertFloat(x, resultType);
  std::optional<APFloat> result = evaluateFloats(op, x, y);
  return result ? Result(result->bitcastToAPInt()) : std::nullopt;
}

/// Generated code flushes these in some ops, so they are left to it.
static bool isSubnormal(Value tensor, const APInt &element) {
  Type type = getElementTypeOrSelf(tensor);
  return isa<FloatType>(type) && APFloat(getSemantics(type), element).isDenormal();
}

Result evaluateElement(Operation *op, ArrayRef<APInt> inputs) {
  for (auto [tensor, element] : llvm::zip(op->getOperands(), inputs))
    if (isSubnormal(tensor, element))
      return std::nullopt;
  Result result = evaluateExactly(op, inputs);
  return result && !isSubnormal(op->getResult(0), *result) ? result : std::nullopt;
}

static APFloat larger(const APFloat &x, const APFloat &y) { return llvm::maximum(x, y); }
static APFloat smaller(const APFloat &x, const APFloat &y) { return llvm::minimum(x, y); }
static APSInt larger(const APSInt &x, const APSInt &y) { return std::max(x, y); }
static APSInt smaller(const APSInt &x, const APSInt &y) { return std::min(x, y); }

template <typename Number>
static Number combine(Combiner combiner, const Number &x, const Number &y) {
  switch (combiner) {
  case Combiner::Add:
    return x + y;
  case Combiner::Mul:
    return x * y;
  case Combiner::Max:
    return larger(x, y);
  case Combiner::Min:
    return smaller(x, y);
  case Combiner::Replace:
    return y;
  }
  llvm_unreachable("unknown combiner");
}

APInt combineElements(Combiner combiner, Type type, const APInt &lhs, const APInt &rhs) {
  if (!isa<FloatType>(type))
    return combine(combiner, APSInt(lhs, isUnsigned(type)), APSInt(rhs, isUnsigned(type)));
  const llvm::fltSemantics &semantics = getSemantics(type);
  return combine(combiner, APFloat(semantics, lhs), APFloat(semantics, rhs)).bitcastToAPInt();
}

} // namespace ingot::folding

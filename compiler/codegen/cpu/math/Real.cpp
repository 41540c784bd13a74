#include "compiler/codegen/cpu/math/Real.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace ingot::vector_math {

template <typename Op, typename Integers>
static Integers combine(Integers lhs, Integers rhs) {
  return {lhs.b, Op::create(lhs.b, lhs.value, rhs.value)};
}

Bits Bits::like(uint64_t number) const {
  unsigned width = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  return {b, b.number(value.getType(), APInt(width, number))};
}

Bits operator+(Bits lhs, Bits rhs) { return combine<arith::AddIOp>(lhs, rhs); }
Bits operator-(Bits lhs, Bits rhs) { return combine<arith::SubIOp>(lhs, rhs); }
Bits operator&(Bits lhs, Bits rhs) { return combine<arith::AndIOp>(lhs, rhs); }
Bits operator|(Bits lhs, Bits rhs) { return combine<arith::OrIOp>(lhs, rhs); }
Bits operator^(Bits lhs, Bits rhs) { return combine<arith::XOrIOp>(lhs, rhs); }
Bits operator<<(Bits bits, int count) { return combine<arith::ShLIOp>(bits, bits.like(count)); }
Bits operator>>(Bits bits, int count) { return combine<arith::ShRUIOp>(bits, bits.like(count)); }

Mask operator&(Mask lhs, Mask rhs) { return combine<arith::AndIOp>(lhs, rhs); }
Mask operator|(Mask lhs, Mask rhs) { return combine<arith::OrIOp>(lhs, rhs); }

Mask hasSignBit(Bits bits) {
  return {bits.b,
          arith::CmpIOp::create(bits.b, arith::CmpIPredicate::slt, bits.value, bits.like(0).value)};
}

bool Real::isDouble() const { return getElementTypeOrSelf(value).isF64(); }

Real Real::like(double number) const { return {*b, b->number(value.getType(), number)}; }

Real Real::like(Bits bits) const {
  return {*b, arith::BitcastOp::create(*b, value.getType(), bits.value)};
}

Bits Real::getBits() const {
  Type type = getVectorType(b->getIntegerType(getWidth()), countLanes(value));
  return {*b, arith::BitcastOp::create(*b, type, value)};
}

Real Real::toDouble() const {
  return {*b, arith::ExtFOp::create(*b, getVectorType(b->getF64Type(), countLanes(value)), value)};
}

Real Real::toSingle() const {
  Type type = getVectorType(b->getF32Type(), countLanes(value));
  return {*b, arith::TruncFOp::create(*b, type, value)};
}

template <typename Op>
static Real apply(Real x) {
  return {x.getBuilder(), Op::create(x.getBuilder(), x.getValue())};
}

template <typename Op>
static Real apply(const RealOrNumber &lhs, const RealOrNumber &rhs) {
  Real left = lhs.get(rhs);
  CodeBuilder &b = left.getBuilder();
  return {b, Op::create(b, left.getValue(), rhs.get(lhs).getValue())};
}

Real operator-(Real x) { return apply<arith::NegFOp>(x); }
Real operator+(RealOrNumber lhs, RealOrNumber rhs) { return apply<arith::AddFOp>(lhs, rhs); }
Real operator-(RealOrNumber lhs, RealOrNumber rhs) { return apply<arith::SubFOp>(lhs, rhs); }
Real operator*(RealOrNumber lhs, RealOrNumber rhs) { return apply<arith::MulFOp>(lhs, rhs); }
Real operator/(RealOrNumber lhs, RealOrNumber rhs) { return apply<arith::DivFOp>(lhs, rhs); }
Real abs(Real x) { return apply<math::AbsFOp>(x); }
Real sqrt(Real x) { return apply<math::SqrtOp>(x); }
Real floor(Real x) { return apply<math::FloorOp>(x); }
Real copySign(Real magnitude, Real sign) { return apply<math::CopySignOp>(magnitude, sign); }

Real multiplyAdd(Real lhs, RealOrNumber rhs, RealOrNumber addend) {
  CodeBuilder &b = lhs.getBuilder();
  Value factor = rhs.get(lhs).getValue();
  return {b, b.multiplyAdd(lhs.getValue(), factor, addend.get(lhs).getValue())};
}

Real evaluate(const Polynomial &polynomial, Real x) {
  ArrayRef<double> coefficients = x.isDouble() ? polynomial.float64 : polynomial.float32;
  Real sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = multiplyAdd(sum, x, coefficient);
  return sum;
}

static Mask compare(arith::CmpFPredicate predicate, Real lhs, const RealOrNumber &rhs) {
  CodeBuilder &b = lhs.getBuilder();
  return {b, arith::CmpFOp::create(b, predicate, lhs.getValue(), rhs.get(lhs).getValue())};
}

Mask operator<(Real lhs, RealOrNumber rhs) { return compare(arith::CmpFPredicate::OLT, lhs, rhs); }
Mask operator>(Real lhs, RealOrNumber rhs) { return compare(arith::CmpFPredicate::OGT, lhs, rhs); }
Mask equal(Real lhs, RealOrNumber rhs) { return compare(arith::CmpFPredicate::OEQ, lhs, rhs); }
Mask notEqual(Real lhs, RealOrNumber rhs) { return compare(arith::CmpFPredicate::UNE, lhs, rhs); }

Real select(Mask condition, RealOrNumber onTrue, RealOrNumber onFalse) {
  Value first = onTrue.get(onFalse).getValue();
  Value second = onFalse.get(onTrue).getValue();
  return {condition.b, arith::SelectOp::create(condition.b, condition.value, first, second)};
}

} // namespace ingot::vector_math

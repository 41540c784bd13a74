#include "compiler/codegen/body/Elementwise.h"

#include "compiler/codegen/body/Philox.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace ingot {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

static bool isUnsigned(Type element) { return element.isUnsignedInteger() || element.isInteger(1); }

/// `element`, in as many lanes as `value` has.
static Type likeLanes(Value value, Type element) {
  return getVectorType(element, countLanes(value));
}

static Value choose(CodeBuilder &b, Value condition, Value onTrue, Value onFalse) {
  return arith::SelectOp::create(b, condition, onTrue, onFalse);
}

static Value isNan(CodeBuilder &b, Value x) {
  return arith::CmpFOp::create(b, CmpFPredicate::UNO, x, x);
}

//===--- Representations -------------------------------------------------------------------===//

Type getRegisterType(Type element) {
  if (element.isF16() || element.isBF16())
    return Float32Type::get(element.getContext());
  if (auto integer = dyn_cast<IntegerType>(element))
    return IntegerType::get(element.getContext(), integer.getWidth());
  return element;
}

Type getMemoryType(Type element) {
  if (element.isInteger(1) || element.isBF16())
    return IntegerType::get(element.getContext(), element.isBF16() ? 16 : 8);
  return element.isF16() ? element : getRegisterType(element);
}

Value fromMemory(CodeBuilder &b, Value stored, Type element) {
  Type type = likeLanes(stored, getRegisterType(element));
  if (element.isInteger(1))
    return arith::CmpIOp::create(b, CmpIPredicate::ne, stored, b.number(stored.getType(), 0));
  if (element.isF16())
    return arith::ExtFOp::create(b, type, stored);
  if (!element.isBF16())
    return stored;
  Value wide = arith::ExtUIOp::create(b, likeLanes(stored, b.getI32Type()), stored);
  Value bits = arith::ShLIOp::create(b, wide, b.number(wide.getType(), 16));
  return arith::BitcastOp::create(b, type, bits);
}

/// The upper half of an `f32`, rounded to nearest even. LLVM would call a function for each lane.
static Value roundToBfloatBits(CodeBuilder &b, Value x) {
  Type words = likeLanes(x, b.getI32Type());
  Value bits = arith::BitcastOp::create(b, words, x);
  Value half = b.number(words, 16);
  Value odd = arith::AndIOp::create(b, arith::ShRUIOp::create(b, bits, half), b.number(words, 1));
  Value bias = arith::AddIOp::create(b, odd, b.number(words, 0x7FFF));
  Value rounded = arith::AddIOp::create(b, bits, bias);
  Value quiet = arith::OrIOp::create(b, bits, b.number(words, 0x400000));
  Value upper = arith::ShRUIOp::create(b, choose(b, isNan(b, x), quiet, rounded), half);
  return arith::TruncIOp::create(b, likeLanes(x, b.getI16Type()), upper);
}

Value toMemory(CodeBuilder &b, Value value, Type element) {
  Type type = likeLanes(value, getMemoryType(element));
  if (element.isInteger(1))
    return arith::ExtUIOp::create(b, type, value);
  if (element.isF16())
    return arith::TruncFOp::create(b, type, value);
  return element.isBF16() ? roundToBfloatBits(b, value) : value;
}

/// Drops the precision that a 16-bit float lacks.
static Value roundTo(CodeBuilder &b, Value value, Type element) {
  if (!element.isF16() && !element.isBF16())
    return value;
  return fromMemory(b, toMemory(b, value, element), element);
}

Value emitConstant(CodeBuilder &b, TypedAttr value) {
  Type type = getRegisterType(value.getType());
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return b.number(type, integer.getValue());
  return b.number(type, cast<FloatAttr>(value).getValueAsDouble());
}

//===--- Conversions -----------------------------------------------------------------------===//

Value resizeInteger(CodeBuilder &b, Value x, bool zeroExtend, Type to) {
  Type type = likeLanes(x, getRegisterType(to));
  if (type == x.getType())
    return x;
  if (to.getIntOrFloatBitWidth() < getElementTypeOrSelf(x).getIntOrFloatBitWidth())
    return arith::TruncIOp::create(b, type, x);
  return zeroExtend ? arith::ExtUIOp::create(b, type, x).getResult()
                    : arith::ExtSIOp::create(b, type, x).getResult();
}

static Value floatToInteger(CodeBuilder &b, Value x, Type to) {
  bool isU64 = to.isUnsignedInteger(64);
  Type wide = likeLanes(x, b.getI64Type());
  Value result = isU64 ? arith::FPToUIOp::create(b, wide, x).getResult()
                       : arith::FPToSIOp::create(b, wide, x).getResult();
  auto saturate = [&](CmpFPredicate beyond, double limit, const APInt &value) {
    Value isBeyond = arith::CmpFOp::create(b, beyond, x, b.number(x.getType(), limit));
    result = choose(b, isBeyond, b.number(wide, value), result);
  };
  APInt lowest = isU64 ? APInt::getMinValue(64) : APInt::getSignedMinValue(64);
  saturate(CmpFPredicate::OLE, isU64 ? 0 : -0x1p63, lowest);
  saturate(CmpFPredicate::OGE, isU64 ? 0x1p64 : 0x1p63, ~lowest);
  saturate(CmpFPredicate::UNO, 0, APInt::getZero(64));
  return resizeInteger(b, result, /*zeroExtend=*/false, to);
}

static Value convert(CodeBuilder &b, Value x, Type from, Type to) {
  if (to.isInteger(1))
    return emitCompare(b, Predicate::NotEqual, x, b.number(x.getType(), 0), from);
  if (isa<IntegerType>(to))
    return isa<FloatType>(from) ? floatToInteger(b, x, to)
                                : resizeInteger(b, x, isUnsigned(from), to);
  Type type = likeLanes(x, getRegisterType(to));
  if (isa<IntegerType>(from))
    x = isUnsigned(from) ? arith::UIToFPOp::create(b, type, x).getResult()
                         : arith::SIToFPOp::create(b, type, x).getResult();
  else if (to.isF64() && !from.isF64())
    x = arith::ExtFOp::create(b, type, x);
  else if (from.isF64() && !to.isF64() && !to.isF16())
    x = arith::TruncFOp::create(b, type, x);
  return roundTo(b, x, to);
}

static Value bitcast(CodeBuilder &b, Value x, Type from, Type to) {
  Value stored = toMemory(b, x, from);
  return fromMemory(b, arith::BitcastOp::create(b, likeLanes(x, getMemoryType(to)), stored), to);
}

//===--- Arithmetic ------------------------------------------------------------------------===//

Value emitCompare(CodeBuilder &b, Predicate predicate, Value lhs, Value rhs, Type element) {
  using F = CmpFPredicate;
  using I = CmpIPredicate;
  // In the order of `Predicate`.
  constexpr std::array floats{F::OEQ, F::UNE, F::OLT, F::OLE, F::OGT, F::OGE};
  constexpr std::array signeds{I::eq, I::ne, I::slt, I::sle, I::sgt, I::sge};
  constexpr std::array unsigneds{I::eq, I::ne, I::ult, I::ule, I::ugt, I::uge};
  auto which = static_cast<size_t>(predicate);
  if (isa<FloatType>(element))
    return arith::CmpFOp::create(b, floats[which], lhs, rhs);
  return arith::CmpIOp::create(b, (isUnsigned(element) ? unsigneds : signeds)[which], lhs, rhs);
}

/// Comparing and choosing is one instruction, which gives `rhs` if either is NaN. The test of `lhs`
/// that completes it disappears if that is a constant, as in ReLU.
static Value chooseExtreme(CodeBuilder &b, Predicate beats, Value lhs, Value rhs, Type element) {
  Value extreme = choose(b, emitCompare(b, beats, lhs, rhs, element), lhs, rhs);
  return isa<FloatType>(element) ? choose(b, isNan(b, lhs), lhs, extreme) : extreme;
}

template <typename FloatOp, typename IntegerOp>
static Value createByType(CodeBuilder &b, Value lhs, Value rhs) {
  if (isa<FloatType>(getElementTypeOrSelf(lhs)))
    return FloatOp::create(b, lhs, rhs);
  return IntegerOp::create(b, lhs, rhs);
}

Value emitCombine(CodeBuilder &b, Combiner combiner, Value lhs, Value rhs, Type element) {
  switch (combiner) {
  case Combiner::Add:
    return createByType<arith::AddFOp, arith::AddIOp>(b, lhs, rhs);
  case Combiner::Mul:
    return createByType<arith::MulFOp, arith::MulIOp>(b, lhs, rhs);
  case Combiner::Max:
    return chooseExtreme(b, Predicate::Greater, lhs, rhs, element);
  case Combiner::Min:
    return chooseExtreme(b, Predicate::Less, lhs, rhs, element);
  case Combiner::Replace:
    return rhs;
  }
  llvm_unreachable("unknown combiner");
}

static Value negate(CodeBuilder &b, Value x) {
  if (isa<FloatType>(getElementTypeOrSelf(x)))
    return arith::NegFOp::create(b, x);
  return arith::SubIOp::create(b, b.number(x.getType(), 0), x);
}

/// The processor traps on a divisor of 0, and on the lowest integer over -1. Both become 1.
static Value divideIntegers(CodeBuilder &b, bool wantsRemainder, Value lhs, Value rhs,
                            Type element) {
  auto divisorIs = [&](double value) {
    return emitCompare(b, Predicate::Equal, rhs, b.number(rhs.getType(), value), element);
  };
  Value one = b.number(rhs.getType(), 1);
  Value divisor = choose(b, divisorIs(0), one, rhs);
  if (isUnsigned(element))
    return wantsRemainder ? arith::RemUIOp::create(b, lhs, divisor).getResult()
                          : arith::DivUIOp::create(b, lhs, divisor).getResult();
  Value negates = divisorIs(-1);
  divisor = choose(b, negates, one, divisor);
  if (wantsRemainder)
    return arith::RemSIOp::create(b, lhs, divisor);
  Value negated = negate(b, lhs);
  return choose(b, negates, negated, arith::DivSIOp::create(b, lhs, divisor));
}

static Value clampShift(CodeBuilder &b, Value count, Type element) {
  Value limit = b.number(count.getType(), element.getIntOrFloatBitWidth() - 1);
  count = emitCombine(b, Combiner::Min, limit, count, element);
  return emitCombine(b, Combiner::Max, b.number(count.getType(), 0), count, element);
}

static Value emitUnary(CodeBuilder &b, Operation *op, Value x, Type element) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](NegOp) { return negate(b, x); })
      .Case([&](AbsOp) -> Value {
        if (isa<FloatType>(element))
          return math::AbsFOp::create(b, x);
        return isUnsigned(element) ? x : math::AbsIOp::create(b, x);
      })
      .Case([&](NotOp) { return arith::XOrIOp::create(b, x, b.number(x.getType(), -1)); })
      .Case([&](FloorOp) { return math::FloorOp::create(b, x); })
      .Case([&](CeilOp) { return math::CeilOp::create(b, x); })
      .Case([&](RoundOp) { return math::RoundEvenOp::create(b, x); })
      .Case([&](SqrtOp) { return math::SqrtOp::create(b, x); })
      .Case([&](ExpOp) { return math::ExpOp::create(b, x); })
      .Case([&](Expm1Op) { return math::ExpM1Op::create(b, x); })
      .Case([&](LogOp) { return math::LogOp::create(b, x); })
      .Case([&](Log1pOp) { return math::Log1pOp::create(b, x); })
      .Case([&](TanhOp) { return math::TanhOp::create(b, x); })
      .Case([&](SinOp) { return math::SinOp::create(b, x); })
      .Case([&](CosOp) { return math::CosOp::create(b, x); })
      .Case([&](ErfOp) { return math::ErfOp::create(b, x); });
}

static Value emitBinary(CodeBuilder &b, Operation *op, Value lhs, Value rhs, Type element) {
  bool isFloat = isa<FloatType>(element);
  if (isa<MaxOp, MinOp>(op) && getSplatValue(op->getOperand(1)))
    std::swap(lhs, rhs);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](AddOp) { return emitCombine(b, Combiner::Add, lhs, rhs, element); })
      .Case([&](MulOp) { return emitCombine(b, Combiner::Mul, lhs, rhs, element); })
      .Case([&](MaxOp) { return emitCombine(b, Combiner::Max, lhs, rhs, element); })
      .Case([&](MinOp) { return emitCombine(b, Combiner::Min, lhs, rhs, element); })
      .Case([&](SubOp) { return createByType<arith::SubFOp, arith::SubIOp>(b, lhs, rhs); })
      .Case([&](DivOp) -> Value {
        return isFloat ? arith::DivFOp::create(b, lhs, rhs)
                       : divideIntegers(b, /*wantsRemainder=*/false, lhs, rhs, element);
      })
      .Case([&](RemOp) -> Value {
        return isFloat ? arith::RemFOp::create(b, lhs, rhs)
                       : divideIntegers(b, /*wantsRemainder=*/true, lhs, rhs, element);
      })
      .Case([&](PowOp) { return math::PowFOp::create(b, lhs, rhs); })
      .Case([&](Atan2Op) { return math::Atan2Op::create(b, lhs, rhs); })
      .Case([&](AndOp) { return arith::AndIOp::create(b, lhs, rhs); })
      .Case([&](OrOp) { return arith::OrIOp::create(b, lhs, rhs); })
      .Case([&](XorOp) { return arith::XOrIOp::create(b, lhs, rhs); })
      .Case([&](ShiftLeftOp) { return arith::ShLIOp::create(b, lhs, clampShift(b, rhs, element)); })
      .Case([&](ShiftRightOp) -> Value {
        Value count = clampShift(b, rhs, element);
        if (isUnsigned(element))
          return arith::ShRUIOp::create(b, lhs, count);
        return arith::ShRSIOp::create(b, lhs, count);
      });
}

Value emitElementwise(CodeBuilder &b, Operation *op, ValueRange inputs) {

  int64_t lanes = 1;
  for (Value input : inputs)
    lanes = std::max(lanes, countLanes(input));
  Values x = llvm::map_to_vector(inputs, [&](Value input) { return b.splat(input, lanes); });

  Type from = op->getOperand(0).getType();
  Type to = op->getResult(0).getType();
  if (auto compare = dyn_cast<CompareOp>(op))
    return emitCompare(b, compare.getPredicate(), x[0], x[1], from);
  if (isa<RandomBitsOp>(op))
    return emitRandomWords(b, {inputs[0], inputs[1], inputs[2]}, x[3]);
  if (isa<SelectOp>(op))
    return choose(b, x[0], x[1], x[2]);
  if (isa<ConvertOp>(op))
    return convert(b, x[0], from, to);
  if (isa<BitcastOp>(op))
    return bitcast(b, x[0], from, to);
  return roundTo(b, x.size() == 1 ? emitUnary(b, op, x[0], to) : emitBinary(b, op, x[0], x[1], to),
                 to);
}

int64_t estimateCost(Operation *op) {
  if (isa<SinOp, CosOp, PowOp, Atan2Op, RemOp>(op))
    return 150;
  if (isa<ExpOp, Expm1Op, LogOp, Log1pOp, TanhOp, ErfOp>(op))
    return 25;
  if (isa<DivOp, SqrtOp, RandomBitsOp>(op))
    return 8;
  return op->hasTrait<Elementwise>() || !isPure(op) ? 1 : 0;
}

} // namespace ingot

#include "dialects/ingot/DimBuilder.h"

using namespace mlir;

namespace ingot {

std::optional<bool> getKnownCondition(Value condition) {
  if (std::optional<int64_t> constant = getConstantIntValue(condition))
    return *constant != 0;
  return std::nullopt;
}

static bool isVisibleFrom(Value value, Block *block) {
  for (; block; block = block->getParentOp() ? block->getParentOp()->getBlock() : nullptr)
    if (block == value.getParentBlock())
      return true;
  return false;
}

Value DimBuilder::emitOnce(const Key &key, function_ref<Value()> emit) {
  Value known = emitted.lookup(key);
  if (known && isVisibleFrom(known, getInsertionBlock()))
    return known;
  Value value = emit();
  emitted[key] = value;
  return value;
}

template <typename Op>
Value DimBuilder::emitBinary(Value lhs, Value rhs) {
  return emitOnce({TypeID::get<Op>(), 0, lhs, rhs, {}},
                  [&] { return Op::create(*this, lhs, rhs).getResult(); });
}

Value DimBuilder::materialize(const Dim &dim) {
  if (std::optional<int64_t> constant = dim.getConstant())
    return emitOnce({TypeID::get<IndexType>(), *constant, {}, {}, {}},
                    [&] { return arith::ConstantIndexOp::create(*this, *constant).getResult(); });
  Value sum;
  for (const Dim::Term &term : dim.getTerms()) {
    Value value = term.factors.front();
    for (Value factor : ArrayRef(term.factors).drop_front())
      value = emitBinary<arith::MulIOp>(value, factor);
    if (term.coefficient != 1)
      value = emitBinary<arith::MulIOp>(value, materialize(term.coefficient));
    sum = sum ? emitBinary<arith::AddIOp>(sum, value) : value;
  }
  if (dim.getConstantTerm() != 0)
    sum = emitBinary<arith::AddIOp>(sum, materialize(dim.getConstantTerm()));
  return sum;
}

SmallVector<Value> DimBuilder::materializeDynamic(ArrayRef<Dim> dims) {
  SmallVector<Value> values;
  for (const Dim &dim : dims)
    if (!dim.isConstant())
      values.push_back(materialize(dim));
  return values;
}

Shape DimBuilder::getShape(Value tensor) {
  ArrayRef<int64_t> statics = cast<RankedTensorType>(tensor.getType()).getShape();
  if (Operation *op = tensor.getDefiningOp(); op && op->hasTrait<Sized>())
    return getDims(statics, getResultSizes(op));
  Shape shape;
  for (int64_t axis = 0; axis < std::ssize(statics); ++axis) {
    if (!ShapedType::isDynamic(statics[axis])) {
      shape.push_back(statics[axis]);
      continue;
    }
    Value source = getSizeSource(tensor, axis);
    if (Operation *op = source.getDefiningOp(); op && op->hasTrait<Sized>())
      shape.push_back(getShape(source)[axis]);
    else
      shape.emplace_back(emitOnce({TypeID::get<DimOp>(), axis, source, {}, {}},
                                  [&] { return DimOp::create(*this, source, axis).getResult(); }));
  }
  return shape;
}

Dim DimBuilder::floorDiv(const Dim &dividend, const Dim &divisor) {
  Dim positive = max(divisor, 1);
  if (dividend.isConstant() && positive.isConstant())
    return dividend.getConstantTerm() / positive.getConstantTerm();
  if (std::optional<Dim> quotient = dividend.divideExactly(positive))
    return *quotient;
  Value lhs = materialize(dividend);
  return Dim(emitBinary<arith::DivUIOp>(lhs, materialize(positive)));
}

Dim DimBuilder::ceilDiv(const Dim &dividend, const Dim &divisor) {
  Dim positive = max(divisor, 1);
  if (std::optional<Dim> quotient = dividend.divideExactly(positive))
    return *quotient;
  if (dividend.isConstant() && positive.isConstant())
    return llvm::divideCeilSigned(dividend.getConstantTerm(), positive.getConstantTerm());
  return floorDiv(dividend + positive - 1, divisor);
}

Dim DimBuilder::mod(const Dim &dividend, const Dim &divisor) {
  Dim positive = max(divisor, 1);
  if (dividend.isConstant() && positive.isConstant())
    return dividend.getConstantTerm() % positive.getConstantTerm();
  if (dividend.divideExactly(positive))
    return 0;
  Value lhs = materialize(dividend);
  return Dim(emitBinary<arith::RemUIOp>(lhs, materialize(positive)));
}

/// Constants are compared as they are, since their difference may overflow.
static bool isAlwaysAtMost(const Dim &lhs, const Dim &rhs) {
  if (lhs.isConstant() && rhs.isConstant())
    return lhs.getConstantTerm() <= rhs.getConstantTerm();
  int64_t difference = 0;
  return !llvm::SubOverflow(rhs.getConstantTerm(), lhs.getConstantTerm(), difference) &&
         (rhs - lhs).isNonNegative();
}

static bool isAlwaysLess(const Dim &lhs, const Dim &rhs) {
  return lhs.getConstantTerm() < rhs.getConstantTerm() && isAlwaysAtMost(lhs, rhs);
}

Dim DimBuilder::min(const Dim &lhs, const Dim &rhs) {
  if (isAlwaysAtMost(lhs, rhs))
    return lhs;
  if (isAlwaysAtMost(rhs, lhs))
    return rhs;
  Value first = materialize(lhs);
  return Dim(emitBinary<arith::MinSIOp>(first, materialize(rhs)));
}

Dim DimBuilder::max(const Dim &lhs, const Dim &rhs) {
  if (isAlwaysAtMost(lhs, rhs))
    return rhs;
  if (isAlwaysAtMost(rhs, lhs))
    return lhs;
  if (lhs.isConstant())
    return max(rhs, lhs);
  Value first = materialize(lhs);
  return Dim(emitBinary<arith::MaxSIOp>(first, materialize(rhs)));
}

Dim DimBuilder::select(Value condition, const Dim &onTrue, const Dim &onFalse) {
  if (std::optional<bool> known = getKnownCondition(condition))
    return *known ? onTrue : onFalse;
  if (onTrue == onFalse)
    return onTrue;
  Value lhs = materialize(onTrue);
  Value rhs = materialize(onFalse);
  return Dim(emitOnce({TypeID::get<arith::SelectOp>(), 0, condition, lhs, rhs}, [&] {
    return arith::SelectOp::create(*this, condition, lhs, rhs).getResult();
  }));
}

Value DimBuilder::condition(bool holds) {
  return emitOnce({TypeID::get<IntegerType>(), holds, {}, {}, {}},
                  [&] { return arith::ConstantOp::create(*this, getBoolAttr(holds)).getResult(); });
}

Value DimBuilder::compare(const Dim &lhs, Predicate predicate, const Dim &rhs) {
  auto emit = [&](arith::CmpIPredicate kind) {
    Value first = materialize(lhs);
    Value second = materialize(rhs);
    return emitOnce({TypeID::get<arith::CmpIOp>(), static_cast<int64_t>(kind), first, second, {}},
                    [&] { return arith::CmpIOp::create(*this, kind, first, second).getResult(); });
  };
  switch (predicate) {
  case Predicate::Equal:
    if (lhs == rhs || isAlwaysLess(lhs, rhs) || isAlwaysLess(rhs, lhs))
      return condition(lhs == rhs);
    return emit(arith::CmpIPredicate::eq);
  case Predicate::Less:
    if (isAlwaysLess(lhs, rhs) || isAlwaysAtMost(rhs, lhs))
      return condition(isAlwaysLess(lhs, rhs));
    return emit(arith::CmpIPredicate::slt);
  case Predicate::LessEqual:
    if (isAlwaysAtMost(lhs, rhs) || isAlwaysLess(rhs, lhs))
      return condition(isAlwaysAtMost(lhs, rhs));
    return emit(arith::CmpIPredicate::sle);
  case Predicate::NotEqual:
    return negate(equal(lhs, rhs));
  case Predicate::Greater:
    return less(rhs, lhs);
  case Predicate::GreaterEqual:
    return atMost(rhs, lhs);
  }
  llvm_unreachable("unknown predicate");
}

Value DimBuilder::both(Value lhs, Value rhs) {
  if (std::optional<bool> known = getKnownCondition(lhs))
    return *known ? rhs : lhs;
  if (std::optional<bool> known = getKnownCondition(rhs))
    return *known ? lhs : rhs;
  return emitBinary<arith::AndIOp>(lhs, rhs);
}

Value DimBuilder::either(Value lhs, Value rhs) {
  if (std::optional<bool> known = getKnownCondition(lhs))
    return *known ? lhs : rhs;
  if (std::optional<bool> known = getKnownCondition(rhs))
    return *known ? rhs : lhs;
  return emitBinary<arith::OrIOp>(lhs, rhs);
}

Value DimBuilder::negate(Value value) {
  if (std::optional<bool> known = getKnownCondition(value))
    return condition(!*known);
  return emitBinary<arith::XOrIOp>(value, condition(true));
}

void DimBuilder::when(Value condition, function_ref<void()> body) {
  if (std::optional<bool> known = getKnownCondition(condition)) {
    if (*known)
      body();
    return;
  }
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  body();
}

} // namespace ingot

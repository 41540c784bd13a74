// Ops that change nothing. Each identity holds for NaN, infinities and signed zeros, and keeps
// gradients as they are, since folding also happens before differentiation.

#include "dialects/ingot/FoldingParts.h"

using namespace mlir;

namespace ingot::folding {

static bool isFilledWith(Value value, double number) {
  TypedAttr element = getSplatValue(value);
  if (auto real = dyn_cast_if_present<FloatAttr>(element))
    return real.getValue().isExactlyValue(number);
  auto integer = dyn_cast_if_present<IntegerAttr>(element);
  return integer && integer.getValue() == static_cast<uint64_t>(number);
}

static bool isZeroInteger(Value value) {
  return isa<IntegerType>(getElementTypeOrSelf(value)) && isFilledWith(value, 0);
}

static bool isAllOnes(Value value) {
  auto integer = dyn_cast_if_present<IntegerAttr>(getSplatValue(value));
  return integer && integer.getValue().isAllOnes();
}

/// What a commutative op gives because of `y` alone. Only -0 is neutral in a sum: -0 + 0 is 0.
static Value simplifyByOperand(Operation *op, Value x, Value y) {
  if (isa<AddOp, XorOp>(op) && isFilledWith(y, -0.0))
    return x;
  if (isa<MulOp>(op) && isFilledWith(y, 1))
    return x;
  if (isa<MulOp, AndOp>(op) && isZeroInteger(y))
    return y;
  if (isa<AndOp, OrOp, MaxOp, MinOp>(op) && x == y)
    return x;
  if ((isa<AndOp>(op) && isAllOnes(y)) || (isa<OrOp>(op) && isZeroInteger(y)))
    return x;
  return isa<OrOp>(op) && isAllOnes(y) ? y : Value();
}

static Value simplifyCommutative(Operation *op) {
  if (Value result = simplifyByOperand(op, op->getOperand(0), op->getOperand(1)))
    return result;
  return simplifyByOperand(op, op->getOperand(1), op->getOperand(0));
}

static Value dropNeutralRhs(Operation *op, double neutral) {
  return isFilledWith(op->getOperand(1), neutral) ? op->getOperand(0) : Value();
}

/// The input of an op of the same kind that makes the input of `op`.
static Value getInnerInput(Operation *op) {
  Operation *inner = op->getOperand(0).getDefiningOp();
  return inner && inner->getName() == op->getName() ? inner->getOperand(0) : Value();
}

static Value simplify(SelectOp op) {
  if (op.getOnTrue() == op.getOnFalse() || isAllOnes(op.getCondition()))
    return op.getOnTrue();
  return isZeroInteger(op.getCondition()) ? op.getOnFalse() : Value();
}

/// There and back through a wider type of the same kind.
static Value simplify(ConvertOp op) {
  Type wide = getElementTypeOrSelf(op.getInput());
  Type narrow = getElementTypeOrSelf(op.getType());
  if (wide == narrow)
    return op.getInput();
  bool isLossless = isa<FloatType>(wide) == isa<FloatType>(narrow) &&
                    wide.getIntOrFloatBitWidth() > narrow.getIntOrFloatBitWidth();
  return isLossless ? getInnerInput(op) : Value();
}

/// Whether `size` names the run-time size of `tensor` along `axis`.
static bool hasSize(Value tensor, unsigned axis, Value size) {
  Value source = getSizeSource(tensor, axis);
  if (Operation *op = source.getDefiningOp(); op && op->hasTrait<Sized>()) {
    unsigned position = cast<RankedTensorType>(source.getType()).getDynamicDimIndex(axis);
    return Dim(getResultSizes(op)[position]) == Dim(size);
  }
  auto dim = size.getDefiningOp<DimOp>();
  return dim && dim.getAxis() == axis && getSizeSource(dim.getInput(), axis) == source;
}

/// Whether `tensor` has the shape of the result of `op`, with the same run-time sizes.
static bool hasResultShape(Value tensor, Operation *op) {
  if (!tensor || tensor.getType() != op->getResult(0).getType())
    return false;
  auto type = cast<RankedTensorType>(tensor.getType());
  return llvm::all_of(llvm::seq<unsigned>(type.getRank()), [&](unsigned axis) {
    return !type.isDynamicDim(axis) ||
           hasSize(tensor, axis, getResultSizes(op)[type.getDynamicDimIndex(axis)]);
  });
}

static Value simplify(ReshapeOp op) {
  for (Value earlier : {Value(op.getInput()), getInnerInput(op)})
    if (hasResultShape(earlier, op))
      return earlier;
  return {};
}

static Value simplify(BroadcastOp op) {
  return hasResultShape(op.getInput(), op) ? op.getInput() : Value();
}

/// A slice that is exactly one part of a concatenation, as when a shape is taken apart.
static Value findPart(SliceOp op, ConcatOp joined) {
  // Taking a long one apart must not take quadratic time.
  constexpr size_t maxParts = 64;
  int64_t start = 0;
  for (Value part : joined.getInputs().take_front(maxParts)) {
    auto type = cast<RankedTensorType>(part.getType());
    if (!type.hasStaticShape() || start > op.getStaticStarts()[joined.getAxis()])
      break;
    if (start == op.getStaticStarts()[joined.getAxis()] && type == op.getType())
      return part;
    start += type.getDimSize(joined.getAxis());
  }
  return {};
}

static Value simplify(SliceOp op) {
  if (!llvm::all_of(op.getStaticSteps(), [](int64_t step) { return step == 1; }))
    return {};
  if (hasResultShape(op.getInput(), op))
    return op.getInput();
  auto joined = op.getInput().getDefiningOp<ConcatOp>();
  return joined && joined.getType().hasStaticShape() ? findPart(op, joined) : Value();
}

/// No gradient passes between constants, so there is nothing to steer.
static Value dropMarkerOfConstants(Operation *op) {
  auto isConstant = [](Value input) { return isa_and_present<ConstantOp>(input.getDefiningOp()); };
  return llvm::all_of(op->getOperands(), isConstant) ? op->getOperand(0) : Value();
}

Value findEqualValue(Operation *op) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<AddOp, MulOp, AndOp, OrOp, XorOp, MaxOp, MinOp>(simplifyCommutative)
      .Case<SubOp, ShiftLeftOp, ShiftRightOp>([&](auto) { return dropNeutralRhs(op, 0); })
      .Case<DivOp, PowOp>([&](auto) { return dropNeutralRhs(op, 1); })
      .Case<NegOp, NotOp>(getInnerInput)
      .Case<SelectOp, ConvertOp, ReshapeOp, BroadcastOp, SliceOp>(
          [](auto typed) { return simplify(typed); })
      .Case<StopGradientOp, NoGradientOp>(dropMarkerOfConstants)
      .Default(Value());
}

} // namespace ingot::folding

// The builder's elementwise ops.

#include "dialects/ingot/TensorBuilder.h"

using namespace mlir;

namespace ingot {

/// The tensor of the highest rank among `inputs`, which gives the result its shape.
static Tensor findLeader(ArrayRef<TensorOrNumber> inputs) {
  Tensor leader;
  for (const TensorOrNumber &input : inputs)
    if (const Tensor *tensor = std::get_if<Tensor>(&input))
      if (!leader || tensor->getRank() > leader.getRank())
        leader = *tensor;
  assert(leader && "an elementwise op needs a tensor");
  return leader;
}

static Value spread(const TensorOrNumber &input, Tensor like, ArrayRef<Dim> shape) {
  const Tensor *tensor = std::get_if<Tensor>(&input);
  if (!tensor)
    return like.getBuilder().full(shape, like.getElementType(), std::get<double>(input)).getValue();
  if (tensor->getRank() == 0)
    return broadcast(*tensor, shape).getValue();
  assert(succeeded(verifyCompatibleShape(tensor->getType().getShape(), getStatics(shape))) &&
         "elementwise ops do not broadcast");
  return reshape(*tensor, shape).getValue();
}

template <typename Op>
static Tensor createUnary(Tensor x, Type elementType = {}) {
  Shape shape = x.getShape();
  return x.getBuilder().createSized<Op>(shape, elementType ? elementType : x.getElementType(),
                                        spread(x, x, shape));
}

template <typename Op>
static Tensor createBinary(const TensorOrNumber &x, const TensorOrNumber &y) {
  Tensor leader = findLeader({x, y});
  Shape shape = leader.getShape();
  Value lhs = spread(x, leader, shape);
  Value rhs = spread(y, leader, shape);
  assert(lhs.getType() == rhs.getType() && "elementwise ops do not convert");
  return leader.getBuilder().createSized<Op>(shape, leader.getElementType(), lhs, rhs);
}

Tensor operator-(Tensor x) { return createUnary<NegOp>(x); }
Tensor operator~(Tensor x) { return createUnary<NotOp>(x); }
Tensor abs(Tensor x) { return createUnary<AbsOp>(x); }
Tensor floor(Tensor x) { return createUnary<FloorOp>(x); }
Tensor ceil(Tensor x) { return createUnary<CeilOp>(x); }
Tensor round(Tensor x) { return createUnary<RoundOp>(x); }
Tensor sqrt(Tensor x) { return createUnary<SqrtOp>(x); }
Tensor exp(Tensor x) { return createUnary<ExpOp>(x); }
Tensor expm1(Tensor x) { return createUnary<Expm1Op>(x); }
Tensor log(Tensor x) { return createUnary<LogOp>(x); }
Tensor log1p(Tensor x) { return createUnary<Log1pOp>(x); }
Tensor tanh(Tensor x) { return createUnary<TanhOp>(x); }
Tensor sin(Tensor x) { return createUnary<SinOp>(x); }
Tensor cos(Tensor x) { return createUnary<CosOp>(x); }
Tensor erf(Tensor x) { return createUnary<ErfOp>(x); }

Tensor operator+(TensorOrNumber x, TensorOrNumber y) { return createBinary<AddOp>(x, y); }
Tensor operator-(TensorOrNumber x, TensorOrNumber y) { return createBinary<SubOp>(x, y); }
Tensor operator*(TensorOrNumber x, TensorOrNumber y) { return createBinary<MulOp>(x, y); }
Tensor operator/(TensorOrNumber x, TensorOrNumber y) { return createBinary<DivOp>(x, y); }
Tensor operator%(TensorOrNumber x, TensorOrNumber y) { return createBinary<RemOp>(x, y); }
Tensor operator&(TensorOrNumber x, TensorOrNumber y) { return createBinary<AndOp>(x, y); }
Tensor operator|(TensorOrNumber x, TensorOrNumber y) { return createBinary<OrOp>(x, y); }
Tensor operator^(TensorOrNumber x, TensorOrNumber y) { return createBinary<XorOp>(x, y); }
Tensor pow(TensorOrNumber x, TensorOrNumber y) { return createBinary<PowOp>(x, y); }
Tensor maximum(TensorOrNumber x, TensorOrNumber y) { return createBinary<MaxOp>(x, y); }
Tensor minimum(TensorOrNumber x, TensorOrNumber y) { return createBinary<MinOp>(x, y); }
Tensor atan2(TensorOrNumber y, TensorOrNumber x) { return createBinary<Atan2Op>(y, x); }
Tensor operator<<(Tensor x, TensorOrNumber y) { return createBinary<ShiftLeftOp>(x, y); }
Tensor operator>>(Tensor x, TensorOrNumber y) { return createBinary<ShiftRightOp>(x, y); }

Tensor compare(TensorOrNumber x, Predicate predicate, TensorOrNumber y) {
  Tensor leader = findLeader({x, y});
  TensorBuilder &b = leader.getBuilder();
  Shape shape = leader.getShape();
  Value lhs = spread(x, leader, shape);
  Value rhs = spread(y, leader, shape);
  return b.createSized<CompareOp>(shape, b.getI1Type(), predicate, lhs, rhs);
}

Tensor equal(TensorOrNumber x, TensorOrNumber y) { return compare(x, Predicate::Equal, y); }
Tensor notEqual(TensorOrNumber x, TensorOrNumber y) { return compare(x, Predicate::NotEqual, y); }
Tensor operator<(TensorOrNumber x, TensorOrNumber y) { return compare(x, Predicate::Less, y); }
Tensor operator<=(TensorOrNumber x, TensorOrNumber y) {
  return compare(x, Predicate::LessEqual, y);
}
Tensor operator>(TensorOrNumber x, TensorOrNumber y) { return compare(x, Predicate::Greater, y); }
Tensor operator>=(TensorOrNumber x, TensorOrNumber y) {
  return compare(x, Predicate::GreaterEqual, y);
}

Tensor select(Tensor condition, TensorOrNumber onTrue, TensorOrNumber onFalse) {
  Tensor choice = findLeader({onTrue, onFalse});
  Shape shape = findLeader({choice, condition}).getShape();
  Value mask = spread(condition, condition, shape);
  Value lhs = spread(onTrue, choice, shape);
  Value rhs = spread(onFalse, choice, shape);
  return choice.getBuilder().createSized<SelectOp>(shape, choice.getElementType(), mask, lhs, rhs);
}

Tensor convert(Tensor x, Type elementType) {
  return x.getElementType() == elementType ? x : createUnary<ConvertOp>(x, elementType);
}

Tensor bitcast(Tensor x, Type elementType) {
  return x.getElementType() == elementType ? x : createUnary<BitcastOp>(x, elementType);
}

Tensor randomBits(Tensor key, Tensor counterLow, Tensor counterHigh, Tensor position) {
  TensorBuilder &b = position.getBuilder();
  Shape shape = position.getShape();
  SmallVector<Value> inputs;
  for (Tensor input : {key, counterLow, counterHigh, position})
    inputs.push_back(spread(input, input, shape));
  return b.createSized<RandomBitsOp>(shape, b.getIntegerType(32, /*isSigned=*/false), inputs[0],
                                     inputs[1], inputs[2], inputs[3]);
}

} // namespace ingot

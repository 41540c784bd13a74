// The builder's own methods, and the ops that steer gradients.

#include "dialects/ingot/TensorBuilder.h"

using namespace mlir;

namespace ingot {

Shape Tensor::getShape() const { return builder->getShape(value); }

SmallVector<Value> getValues(ArrayRef<Tensor> tensors) {
  return llvm::map_to_vector(tensors, [](Tensor tensor) { return tensor.getValue(); });
}

void TensorBuilder::attributeTo(Operation *op) {
  setLoc(op->getLoc());
  device = op->getAttrOfType<StringAttr>(deviceAttrName);
}

void TensorBuilder::place(Operation *op) {
  if (device)
    op->setDiscardableAttr(deviceAttrName, device);
}

Value TensorBuilder::fold(Operation *op) {
  SmallVector<Value> folded;
  if (failed(tryFold(op, folded)) || folded.empty())
    return op->getResult(0);
  if (auto *rewriterListener = dyn_cast_if_present<RewriterBase::Listener>(getListener()))
    rewriterListener->notifyOperationErased(op);
  op->erase();
  return folded.front();
}

Tensor TensorBuilder::constant(DenseElementsAttr value) {
  return wrap(ConstantOp::create(*this, value));
}

Tensor TensorBuilder::scalar(TypedAttr element) {
  return constant(DenseElementsAttr::get(RankedTensorType::get({}, element.getType()),
                                         ArrayRef<Attribute>(element)));
}

Tensor TensorBuilder::scalar(Type elementType, double number) {
  if (isa<FloatType>(elementType))
    return scalar(getFloatAttr(elementType, number));
  return integer(elementType, static_cast<int64_t>(number));
}

Tensor TensorBuilder::integer(Type elementType, int64_t number) {
  if (isa<FloatType>(elementType))
    return scalar(elementType, static_cast<double>(number));
  APInt bits = APInt(64, number, /*isSigned=*/true).trunc(elementType.getIntOrFloatBitWidth());
  return scalar(getIntegerAttr(elementType, bits));
}

Tensor TensorBuilder::full(ArrayRef<Dim> shape, Type elementType, double number) {
  return broadcast(scalar(elementType, number), shape);
}

Tensor TensorBuilder::iota(ArrayRef<Dim> shape, int64_t axis, Type integerType) {
  return createSized<IotaOp>(shape, integerType, axis);
}

Tensor TensorBuilder::fromDim(const Dim &dim, Type elementType) {
  if (std::optional<int64_t> known = dim.getConstant())
    return integer(elementType, *known);
  Type direct = elementType.isSignlessInteger(32) ? elementType : getI64Type();
  Value index = materialize(dim);
  return convert(wrap(fold(createPlaced<FromScalarOp>(RankedTensorType::get({}, direct), index))),
                 elementType);
}

Dim TensorBuilder::toDim(Tensor integer) {
  if (!integer.getElementType().isSignlessInteger(32))
    integer = convert(integer, getI64Type());
  if (auto known = dyn_cast_if_present<IntegerAttr>(getSplatValue(integer.getValue())))
    return known.getInt();
  // Two uses of one scalar must give one size, or they would have to be checked against each other.
  return Dim(emitOnce({TypeID::get<ToScalarOp>(), 0, integer.getValue(), {}, {}}, [&] {
    return fold(createPlaced<ToScalarOp>(getIndexType(), integer.getValue()));
  }));
}

Tensor TensorBuilder::fromCondition(Value condition) {
  if (std::optional<bool> known = getKnownCondition(condition))
    return integer(getI1Type(), *known);
  return wrap(fold(createPlaced<FromScalarOp>(RankedTensorType::get({}, getI1Type()), condition)));
}

Value TensorBuilder::toCondition(Tensor boolean) {
  if (auto known = dyn_cast_if_present<IntegerAttr>(getSplatValue(boolean.getValue())))
    return condition(!known.getValue().isZero());
  return fold(createPlaced<ToScalarOp>(getI1Type(), boolean.getValue()));
}

std::string escapeMessage(StringRef text) {
  std::string escaped;
  for (char character : text)
    escaped.append(character == '{' ? 2 : 1, character);
  return escaped;
}

void TensorBuilder::check(Value condition, StringRef message, ArrayRef<MessageValue> values,
                          IngotStatus status) {
  if (getKnownCondition(condition) == true)
    return;
  SmallVector<Value> operands;
  for (const MessageValue &value : values) {
    const Dim *dim = std::get_if<Dim>(&value);
    operands.push_back(dim ? materialize(*dim) : std::get<Tensor>(value).getValue());
  }
  createPlaced<CheckOp>(condition, status, message, operands);
}

Value TensorBuilder::isInitialized(VariableOp variable) {
  return createPlaced<IsInitializedOp>(variable.getSymName());
}

Tensor TensorBuilder::read(VariableOp variable) {
  std::string name = escapeMessage(variable.getFullName());
  check(isInitialized(variable), "the variable '" + name + "' is read before it is initialized", {},
        IngotFailedPrecondition);
  return wrap(createPlaced<ReadOp>(variable.getType(), variable.getSymName()));
}

void TensorBuilder::assign(ArrayRef<VariableOp> variables, ArrayRef<Tensor> values) {
  if (variables.empty())
    return;
  SmallVector<Attribute> names;
  for (VariableOp variable : variables)
    names.push_back(FlatSymbolRefAttr::get(variable.getSymNameAttr()));
  createPlaced<AssignOp>(getArrayAttr(names), getValues(values));
}

SmallVector<Tensor> TensorBuilder::callRoutine(StringRef routine, ArrayRef<Tensor> inputs,
                                               TypeRange resultTypes, ResourceOp resource,
                                               bool hasEffects) {
  auto symbol = resource ? FlatSymbolRefAttr::get(resource.getSymNameAttr()) : FlatSymbolRefAttr();
  auto call = createPlaced<ExternOp>(resultTypes, routine, symbol, hasEffects || resource,
                                     getValues(inputs));
  return llvm::map_to_vector(call.getOutputs(), [&](Value result) { return wrap(result); });
}

Tensor watch(Tensor x) {
  return x.getBuilder().createSized<WatchOp>(x.getShape(), x.getElementType(), x.getValue());
}

Tensor stopGradient(Tensor x) {
  if (!x.isFloat())
    return x;
  return x.getBuilder().createSized<StopGradientOp>(x.getShape(), x.getElementType(), x.getValue());
}

Tensor withGradient(Tensor result, ArrayRef<Tensor> sources, GradientRule rule) {
  if (!result.isFloat())
    return result;
  TensorBuilder &b = result.getBuilder();
  Shape shape = result.getShape();
  SmallVector<Value> sizes = b.materializeDynamic(shape);
  auto op = b.createPlaced<CustomGradientOp>(result.getValue(), getValues(sources), sizes);

  OpBuilder::InsertionGuard guard(b);
  Block *block =
      b.createBlock(&op.getRule(), {}, {op.getType(), op.getType()}, {b.getLoc(), b.getLoc()});
  Tensor output = reshape(b.wrap(block->getArgument(0)), shape);
  Tensor cotangent = reshape(b.wrap(block->getArgument(1)), shape);
  YieldOp::create(b, getValues(rule(output, cotangent)));
  return b.wrap(op);
}

Tensor withoutGradient(Tensor result, ArrayRef<Tensor> sources, StringRef userOp) {
  if (!result.isFloat())
    return result;
  return result.getBuilder().createSized<NoGradientOp>(
      result.getShape(), result.getElementType(), userOp, result.getValue(), getValues(sources));
}

} // namespace ingot

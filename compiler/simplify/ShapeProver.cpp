#include "compiler/simplify/ShapeProver.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ingot {

void ShapeProver::record(DimOp op) { names[{op.getInput(), op.getAxis()}] = op; }

std::optional<Shape> ShapeProver::findShape(Value tensor) const {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type)
    return std::nullopt;
  SmallVector<Value> sizes;
  for (int64_t axis : llvm::seq(type.getRank())) {
    if (!type.isDynamicDim(axis))
      continue;
    Value source = getSizeSource(tensor, axis);
    Operation *op = source.getDefiningOp();
    sizes.push_back(op && op->hasTrait<Sized>() ? getResultSizes(op)[type.getDynamicDimIndex(axis)]
                                                : names.lookup({source, axis}));
    if (!sizes.back())
      return std::nullopt;
  }
  return getDims(type.getShape(), sizes);
}

static bool isStatic(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape();
}

static bool isValid(ArrayRef<Dim> shape) {
  return llvm::all_of(shape, [](const Dim &size) { return size.isNonNegative(); });
}

static bool fits(IotaOp, ArrayRef<Shape>, const Shape &result) { return isValid(result); }

static bool fits(ReshapeOp, ArrayRef<Shape> inputs, const Shape &result) {
  return isValid(result) && product(inputs[0]) == product(result);
}

static bool fits(BroadcastOp op, ArrayRef<Shape> inputs, const Shape &result) {
  for (auto [size, axis] : llvm::zip_equal(inputs[0], op.getAxes()))
    if (size != 1 && size != result[axis])
      return false;
  return isValid(result);
}

static bool fits(ConcatOp op, ArrayRef<Shape> inputs, const Shape &result) {
  return llvm::all_of(inputs, [&](Shape part) {
    part[op.getAxis()] = result[op.getAxis()];
    return part == result;
  });
}

static bool fits(DotOp op, ArrayRef<Shape> inputs, const Shape &result) {
  llvm::SmallDenseMap<int64_t, Dim> sizes;
  for (auto [label, size] : llvm::enumerate(result))
    sizes.try_emplace(label, size);
  for (auto [shape, labels] :
       llvm::zip_equal(inputs, std::array{op.getLhsLabels(), op.getRhsLabels()}))
    for (auto [size, label] : llvm::zip_equal(shape, labels))
      if (sizes.try_emplace(label, size).first->second != size)
        return false;
  return true;
}

bool ShapeProver::needsNoCheck(Operation *op) const {
  if (!op->hasTrait<Sized>())
    return false;
  // These take their sizes from their one input.
  if (isa<TransposeOp, ReduceOp, ArgReduceOp, ScanOp>(op))
    return true;
  if (llvm::all_of(op->getOperandTypes(), isStatic))
    return true;

  SmallVector<Shape, 0> inputs;
  for (Value input : getInputs(op)) {
    std::optional<Shape> shape = findShape(input);
    if (!shape)
      return false;
    inputs.push_back(*shape);
  }
  Shape result = *findShape(op->getResult(0));
  if (op->hasTrait<Elementwise>())
    return llvm::all_of(inputs, [&](const Shape &input) { return input == result; });
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<IotaOp, ReshapeOp, BroadcastOp, ConcatOp, DotOp>(
          [&](auto typed) { return fits(typed, inputs, result); })
      .Default(false);
}

} // namespace ingot

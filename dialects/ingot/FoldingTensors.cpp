// Evaluates ops on small constant tensors. An op behind a check that always fails may reach outside
// its input; it is left as it is.

#include "dialects/ingot/FoldingParts.h"
#include "dialects/ingot/TensorBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace ingot::folding {

/// Enough for any shape, permutation or padding. Larger work is for the generated code.
constexpr uint64_t maxElements = 1024;

using Elements = SmallVector<APInt>;
using Result = std::optional<Elements>;
using Position = SmallVector<int64_t>;
using Inputs = ArrayRef<DenseElementsAttr>;

static bool isSmall(ShapedType type) {
  if (!type.hasStaticShape())
    return false;
  uint64_t count = 1;
  for (int64_t size : type.getShape())
    count = llvm::SaturatingMultiply<uint64_t>(count, size);
  return count <= maxElements;
}

static APInt getElement(DenseElementsAttr tensor, int64_t offset) {
  if (isa<FloatType>(tensor.getElementType()))
    return tensor.getValues<APFloat>()[offset].bitcastToAPInt();
  return tensor.getValues<APInt>()[offset];
}

static Elements getElements(DenseElementsAttr tensor) {
  return llvm::map_to_vector(llvm::seq(tensor.getNumElements()),
                             [&](int64_t offset) { return getElement(tensor, offset); });
}

/// Every position of a tensor, in row-major order.
static SmallVector<Position> getPositions(ShapedType type) {
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  return llvm::map_to_vector(llvm::seq(type.getNumElements()),
                             [&](int64_t offset) { return delinearize(offset, strides); });
}

static std::optional<int64_t> getOffset(ShapedType type, ArrayRef<int64_t> position) {
  int64_t offset = 0;
  for (auto [index, size] : llvm::zip_equal(position, type.getShape())) {
    if (index < 0 || index >= size)
      return std::nullopt;
    offset = offset * size + index;
  }
  return offset;
}

/// Each element of the result is the one of `input` at `locate(its position)`.
static Result pick(ShapedType type, DenseElementsAttr input,
                   function_ref<Position(Position)> locate) {
  Elements result;
  for (const Position &position : getPositions(type)) {
    std::optional<int64_t> offset = getOffset(input.getType(), locate(position));
    if (!offset)
      return std::nullopt;
    result.push_back(getElement(input, *offset));
  }
  return result;
}

static Result evaluateElementwise(Operation *op, Inputs inputs) {
  Elements result;
  for (int64_t offset : llvm::seq(inputs.front().getNumElements())) {
    Elements operands = llvm::map_to_vector(
        inputs, [&](DenseElementsAttr input) { return getElement(input, offset); });
    std::optional<APInt> element = evaluateElement(op, operands);
    if (!element)
      return std::nullopt;
    result.push_back(*element);
  }
  return result;
}

static Result evaluate(IotaOp op, Inputs) {
  unsigned width = op.getType().getElementTypeBitWidth();
  return llvm::map_to_vector(getPositions(op.getType()), [&](const Position &position) {
    return APInt(64, position[op.getAxis()]).trunc(width);
  });
}

static Result evaluate(ReshapeOp, Inputs inputs) {
  return isSmall(inputs[0].getType()) ? Result(getElements(inputs[0])) : std::nullopt;
}

static Result evaluate(BroadcastOp op, Inputs inputs) {
  return pick(op.getType(), inputs[0], [&](const Position &position) {
    Position source;
    for (auto [axis, size] : llvm::zip_equal(op.getAxes(), inputs[0].getType().getShape()))
      source.push_back(size == 1 ? 0 : position[axis]);
    return source;
  });
}

static Result evaluate(TransposeOp op, Inputs inputs) {
  SmallVector<int64_t> inverse = invertPermutationVector(op.getPermutation());
  return pick(op.getType(), inputs[0],
              [&](const Position &position) { return applyPermutation(position, inverse); });
}

/// The position in the whole of a position in the slice; -1 where that overflows.
template <typename Op>
static Position locateInWhole(Op op, Position position) {
  for (auto [index, start, step] :
       llvm::zip_equal(position, op.getStaticStarts(), op.getStaticSteps()))
    index = llvm::checkedMulAdd(index, step, start).value_or(-1);
  return position;
}

static Result evaluate(SliceOp op, Inputs inputs) {
  return pick(op.getType(), inputs[0],
              [&](const Position &position) { return locateInWhole(op, position); });
}

/// Overwrites the elements of `whole` at `locate(position)` with those of `part`.
static LogicalResult place(Elements &whole, ShapedType type, DenseElementsAttr part,
                           function_ref<Position(Position)> locate) {
  if (!isSmall(part.getType()))
    return failure();
  for (auto [position, element] : llvm::zip(getPositions(part.getType()), getElements(part))) {
    std::optional<int64_t> offset = getOffset(type, locate(position));
    if (!offset)
      return failure();
    whole[*offset] = element;
  }
  return success();
}

static Result evaluate(UpdateSliceOp op, Inputs inputs) {
  Elements result = getElements(inputs[0]);
  if (failed(place(result, op.getType(), inputs[1],
                   [&](const Position &position) { return locateInWhole(op, position); })))
    return std::nullopt;
  return result;
}

static Result evaluate(ConcatOp op, Inputs inputs) {
  RankedTensorType type = op.getType();
  Elements result(type.getNumElements(), APInt::getZero(type.getElementTypeBitWidth()));
  int64_t start = 0;
  for (DenseElementsAttr part : inputs) {
    auto shift = [&](Position position) {
      position[op.getAxis()] += start;
      return position;
    };
    if (failed(place(result, type, part, shift)))
      return std::nullopt;
    start += part.getType().getDimSize(op.getAxis());
  }
  return result;
}

/// Replaces the axes of `indices` in `position`, from `axis` on, with the index that they hold.
static Position lookUpIndex(Position position, DenseElementsAttr indices, int64_t axis) {
  ShapedType type = indices.getType();
  int64_t *first = position.begin() + axis;
  int64_t *last = first + type.getRank();
  APInt bits = getElement(indices, getOffset(type, ArrayRef(first, last)).value_or(0));
  int64_t index = isUnsigned(type.getElementType())
                      ? static_cast<int64_t>(bits.getLimitedValue(INT64_MAX))
                      : bits.getSExtValue();
  position.insert(position.erase(first, last), index);
  return position;
}

static Result evaluate(GatherOp op, Inputs inputs) {
  int64_t axis = op.getAxisAttr().getInt();
  int64_t last = inputs[0].getType().getDimSize(axis) - 1;
  return pick(op.getType(), inputs[0], [&](const Position &position) {
    Position source = lookUpIndex(position, inputs[1], axis);
    source[axis] = std::max<int64_t>(std::min(source[axis], last), 0);
    return source;
  });
}

static Result evaluate(ScatterOp op, Inputs inputs) {
  DenseElementsAttr updates = inputs[2];
  if (!isSmall(updates.getType()))
    return std::nullopt;
  Elements result = getElements(inputs[0]);
  for (auto [position, update] : llvm::zip(getPositions(updates.getType()), getElements(updates))) {
    Position target = lookUpIndex(position, inputs[1], op.getAxisAttr().getInt());
    if (std::optional<int64_t> offset = getOffset(op.getType(), target))
      result[*offset] =
          combineElements(op.getCombiner(), updates.getElementType(), result[*offset], update);
  }
  return result;
}

/// Sums and products of floats depend on their order, which is the generated code's to choose.
static bool isExact(Combiner combiner, Type type) {
  return !isa<FloatType>(type) || combiner == Combiner::Max || combiner == Combiner::Min;
}

static APInt getIdentityBits(Combiner combiner, Type type) {
  TypedAttr identity = getIdentity(combiner, type);
  if (auto number = dyn_cast<FloatAttr>(identity))
    return number.getValue().bitcastToAPInt();
  return cast<IntegerAttr>(identity).getValue();
}

static Result evaluate(ReduceOp op, Inputs inputs) {
  DenseElementsAttr input = inputs[0];
  Type type = input.getElementType();
  if (!isExact(op.getCombiner(), type) || !isSmall(input.getType()))
    return std::nullopt;
  Elements result(op.getType().getNumElements(), getIdentityBits(op.getCombiner(), type));
  for (auto [position, element] : llvm::zip(getPositions(input.getType()), getElements(input))) {
    for (int64_t axis : llvm::reverse(op.getAxes()))
      position.erase(position.begin() + axis);
    APInt &total = result[linearize(position, computeStrides(op.getType().getShape()))];
    total = combineElements(op.getCombiner(), type, total, element);
  }
  return result;
}

static Result evaluate(ScanOp op, Inputs inputs) {
  Type type = inputs[0].getElementType();
  if (!isExact(op.getCombiner(), type))
    return std::nullopt;
  Elements result = getElements(inputs[0]);
  int64_t stride = computeStrides(op.getType().getShape())[op.getAxis()];
  for (auto [offset, position] : llvm::enumerate(getPositions(op.getType())))
    if (position[op.getAxis()] > 0)
      result[offset] =
          combineElements(op.getCombiner(), type, result[offset - stride], result[offset]);
  return result;
}

static Attribute makeConstant(ShapedType type, const Elements &elements) {
  auto floatType = dyn_cast<FloatType>(type.getElementType());
  if (!floatType)
    return DenseElementsAttr::get(type, elements);
  return DenseElementsAttr::get(type, llvm::map_to_vector(elements, [&](const APInt &bits) {
                                  return APFloat(floatType.getFloatSemantics(), bits);
                                }));
}

Attribute evaluateTensor(Operation *op, ArrayRef<Attribute> operands) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  if (!isSmall(type) || !llvm::all_of(operands, llvm::IsaAndPresentPred<DenseElementsAttr>))
    return {};
  auto inputs = llvm::map_to_vector(operands, llvm::CastTo<DenseElementsAttr>);
  Result result = op->hasTrait<Elementwise>()
                      ? evaluateElementwise(op, inputs)
                      : llvm::TypeSwitch<Operation *, Result>(op)
                            .Case<IotaOp, ReshapeOp, BroadcastOp, TransposeOp, SliceOp,
                                  UpdateSliceOp, ConcatOp, GatherOp, ScatterOp, ReduceOp, ScanOp>(
                                [&](auto typed) { return evaluate(typed, inputs); })
                            .Default(std::nullopt);
  if (!result || std::ssize(*result) != type.getNumElements())
    return {};
  return makeConstant(type, *result);
}

} // namespace ingot::folding

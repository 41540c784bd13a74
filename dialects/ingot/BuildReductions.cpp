// The builder's ops that combine many elements.

#include "dialects/ingot/TensorBuilder.h"

using namespace mlir;

namespace ingot {

TypedAttr getIdentity(Combiner combiner, Type elementType) {
  bool isMax = combiner == Combiner::Max;
  bool isExtreme = isMax || combiner == Combiner::Min;
  int neutral = combiner == Combiner::Mul ? 1 : 0;
  if (auto floatType = dyn_cast<FloatType>(elementType)) {
    if (isExtreme)
      return FloatAttr::get(floatType, APFloat::getInf(floatType.getFloatSemantics(), isMax));
    return FloatAttr::get(floatType, neutral);
  }
  unsigned width = elementType.getIntOrFloatBitWidth();
  if (!isExtreme)
    return IntegerAttr::get(elementType, APInt(width, neutral));
  bool isUnsigned = elementType.isUnsignedInteger() || width == 1;
  APInt lowest = isUnsigned ? APInt::getMinValue(width) : APInt::getSignedMinValue(width);
  return IntegerAttr::get(elementType, isMax ? lowest : ~lowest);
}

Type getWorkingType(Type elementType) {
  bool isNarrow = elementType.isF16() || elementType.isBF16();
  return isNarrow ? Float32Type::get(elementType.getContext()) : elementType;
}

Tensor toWorkingType(Tensor x) { return convert(x, getWorkingType(x.getElementType())); }

static Shape dropAxes(Shape shape, ArrayRef<int64_t> axes) {
  for (int64_t axis : llvm::reverse(axes))
    shape.erase(shape.begin() + axis);
  return shape;
}

Tensor reduce(Combiner combiner, Tensor x, ArrayRef<int64_t> axes) {
  Shape input = x.getShape();
  Shape shape = dropAxes(input, axes);
  if (llvm::all_of(axes, [&](int64_t axis) { return input[axis] == 1; }))
    return reshape(x, shape);
  Tensor wide = combiner == Combiner::Add || combiner == Combiner::Mul ? toWorkingType(x) : x;
  Tensor result = x.getBuilder().createSized<ReduceOp>(shape, wide.getElementType(), combiner,
                                                       wide.getValue(), axes);
  return convert(result, x.getElementType());
}

Tensor reduceAll(Combiner combiner, Tensor x) {
  return reduce(combiner, x, llvm::to_vector(llvm::seq(x.getRank())));
}

Tensor argReduce(Combiner combiner, Tensor x, ArrayRef<int64_t> axes, Type integerType) {
  return x.getBuilder().createSized<ArgReduceOp>(dropAxes(x.getShape(), axes), integerType,
                                                 combiner, x.getValue(), axes);
}

Tensor scan(Combiner combiner, Tensor x, int64_t axis) {
  Shape shape = x.getShape();
  Tensor wide = toWorkingType(reshape(x, shape));
  Tensor result = x.getBuilder().createSized<ScanOp>(shape, wide.getElementType(), combiner,
                                                     wide.getValue(), axis);
  return convert(result, x.getElementType());
}

Tensor dot(Tensor lhs, ArrayRef<int64_t> lhsLabels, Tensor rhs, ArrayRef<int64_t> rhsLabels,
           int64_t rank) {
  Shape shape(rank);
  for (auto [operand, labels] : {std::pair(rhs, rhsLabels), std::pair(lhs, lhsLabels)})
    for (auto [label, size] : llvm::zip_equal(labels, operand.getShape()))
      if (label < rank)
        shape[label] = size;
  Tensor left = toWorkingType(lhs);
  Tensor right = toWorkingType(rhs);
  Tensor result = lhs.getBuilder().createSized<DotOp>(shape, left.getElementType(), left.getValue(),
                                                      lhsLabels, right.getValue(), rhsLabels);
  return convert(result, lhs.getElementType());
}

} // namespace ingot

#include "dialects/ingot/Folding.h"

#include "dialects/ingot/FoldingParts.h"

using namespace mlir;

namespace ingot {

static OpFoldResult foldDim(DimOp op) {
  RankedTensorType type = op.getInput().getType();
  if (!type.isDynamicDim(op.getAxis()))
    return IntegerAttr::get(op.getType(), type.getDimSize(op.getAxis()));
  Operation *source = getSizeSource(op.getInput(), op.getAxis()).getDefiningOp();
  if (!source || !source->hasTrait<Sized>())
    return {};
  return getResultSizes(source)[type.getDynamicDimIndex(op.getAxis())];
}

static OpFoldResult foldFromScalar(FromScalarOp op, Attribute input) {
  if (auto known = dyn_cast_if_present<IntegerAttr>(input)) {
    APInt bits = known.getValue().sextOrTrunc(op.getType().getElementTypeBitWidth());
    return DenseElementsAttr::get(op.getType(), bits);
  }
  auto source = op.getInput().getDefiningOp<ToScalarOp>();
  if (source && source.getInput().getType() == op.getType())
    return source.getInput();
  return {};
}

static OpFoldResult foldToScalar(ToScalarOp op, Attribute input) {
  if (auto known = dyn_cast_if_present<DenseIntElementsAttr>(input)) {
    unsigned width = op.getType().isIndex() ? IndexType::kInternalStorageBitWidth : 1;
    return IntegerAttr::get(op.getType(), known.getSplatValue<APInt>().sextOrTrunc(width));
  }
  auto source = op.getInput().getDefiningOp<FromScalarOp>();
  if (source && source.getInput().getType() == op.getType())
    return source.getInput();
  return {};
}

OpFoldResult foldOp(Operation *op, ArrayRef<Attribute> operands) {
  if (auto dim = dyn_cast<DimOp>(op))
    return foldDim(dim);
  if (auto fromScalar = dyn_cast<FromScalarOp>(op))
    return foldFromScalar(fromScalar, operands.front());
  if (auto toScalar = dyn_cast<ToScalarOp>(op))
    return foldToScalar(toScalar, operands.front());
  if (!op->hasTrait<Sized>() || !isa<RankedTensorType>(op->getResult(0).getType()))
    return {};

  Value equal = folding::findEqualValue(op);
  if (equal && equal.getType() == op->getResult(0).getType())
    return equal;
  return folding::evaluateTensor(op, operands);
}

} // namespace ingot

#include "compiler/gradients/Sizes.h"

using namespace mlir;

namespace ingot {

static Block::iterator getPointAfterDefinition(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? std::next(op->getIterator()) : value.getParentBlock()->begin();
}

Block::iterator getPointBehind(Value value) {
  return std::find_if_not(getPointAfterDefinition(value), value.getParentBlock()->end(),
                          llvm::IsaPred<DimOp>);
}

Value getSize(Value tensor, int64_t axis) {
  Value source = getSizeSource(tensor, axis);
  if (Operation *op = source.getDefiningOp(); op && op->hasTrait<Sized>())
    return getResultSizes(op)[cast<RankedTensorType>(source.getType()).getDynamicDimIndex(axis)];

  Block::iterator end = getPointBehind(source);
  for (Operation &op : llvm::make_range(getPointAfterDefinition(source), end))
    if (auto dim = cast<DimOp>(op); dim.getInput() == source && dim.getAxisAttr().getInt() == axis)
      return dim;
  OpBuilder builder(source.getParentBlock(), end);
  return DimOp::create(builder, source.getLoc(), source, axis);
}

Value settleSize(DimOp op) {
  Value tensor = op.getInput();
  auto behind = llvm::make_range(getPointAfterDefinition(tensor), getPointBehind(tensor));
  if (!llvm::is_contained(llvm::make_pointer_range(behind), op.getOperation()))
    op->moveBefore(tensor.getParentBlock(), behind.end());
  return getSize(tensor, op.getAxisAttr().getInt());
}

Values getSizes(Value value) {
  Values sizes;
  if (auto type = dyn_cast<RankedTensorType>(value.getType()))
    for (int64_t axis : llvm::seq(type.getRank()))
      if (type.isDynamicDim(axis))
        sizes.push_back(getSize(value, axis));
  return sizes;
}

} // namespace ingot

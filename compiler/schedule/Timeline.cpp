#include "compiler/schedule/Timeline.h"

#include "dialects/plan/Contraction.h"

using namespace mlir;

namespace ingot {

Timeline::Timeline(func::FuncOp entry) {
  SmallVector<Value> unsized(entry.getArguments());
  entry.walk([&](ExternOp call) { llvm::append_range(unsized, call.getOutputs()); });
  for (Value tensor : unsized)
    learnSizes(tensor);
  entry.walk([&](DimOp dim) {
    if (llvm::is_contained(getLearntSizes(dim.getInput()), dim.getResult()))
      return;
    DimBuilder b(dim.getLoc(), dim);
    dim.replaceAllUsesWith(b.materialize(getShape(dim.getInput())[dim.getAxis()]));
    dim.erase();
  });

  Moment now;
  DenseMap<Block *, int64_t> assignmentsByBlock;
  entry.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    int64_t &assignments = assignmentsByBlock[op->getBlock()];
    now.assignments = assignments;
    moments[op] = now;
    if (isa<ScatterOp, UpdateSliceOp>(op) || growsInPlace(op))
      overwriters.try_emplace(op->getOperand(0), op);
    ++now.position;
    assignments += isa<AssignOp, plan::PutOp, scf::WhileOp>(op);
    now.heavyOps += isa<DotOp, ReduceOp>(op);

    auto continuesEpilogue = [&](Value input) {
      return input.hasOneUse() && epilogues.contains(input.getDefiningOp());
    };
    if (isMatrixProduct(op) ||
        (op->hasTrait<Elementwise>() && llvm::any_of(getInputs(op), continuesEpilogue)))
      epilogues.insert(op);
  });
}

bool Timeline::growsInPlace(Operation *op) {
  auto concat = dyn_cast<ConcatOp>(op);
  return concat && concat.getAxis() == 0 && op->getParentOfType<scf::WhileOp>() &&
         cast<ShapedType>(op->getOperand(0).getType()).isDynamicDim(0);
}

void Timeline::learnSizes(Value tensor) {
  OpBuilder b(tensor.getContext());
  b.setInsertionPointAfterValue(tensor);
  for (auto [axis, size] : llvm::enumerate(cast<RankedTensorType>(tensor.getType()).getShape()))
    if (ShapedType::isDynamic(size))
      learntSizes[tensor].push_back(DimOp::create(b, tensor.getLoc(), tensor, axis));
}

ArrayRef<Value> Timeline::getLearntSizes(Value tensor) const {
  auto found = learntSizes.find(tensor);
  return found == learntSizes.end() ? ArrayRef<Value>() : found->second;
}

Shape Timeline::getShape(Value tensor) const {
  ArrayRef<int64_t> statics = cast<RankedTensorType>(tensor.getType()).getShape();
  if (Operation *op = tensor.getDefiningOp(); op && op->hasTrait<Sized>())
    return getDims(statics, getResultSizes(op));
  return getDims(statics, getLearntSizes(tensor));
}

bool Timeline::isMatrixProduct(Operation *op) const {
  auto dot = dyn_cast<DotOp>(op);
  if (!dot || !isa<FloatType>(dot.getType().getElementType()))
    return false;
  // A factor's elements are used again once for each element along the axes that it lacks.
  Shape shape = getShape(dot);
  auto countReuse = [&](ArrayRef<int64_t> labels) {
    double reuse = 1;
    for (auto [axis, size] : llvm::enumerate(shape))
      if (!llvm::is_contained(labels, static_cast<int64_t>(axis)))
        reuse *= plan::estimate(size);
    return reuse;
  };
  return std::min(countReuse(dot.getLhsLabels()), countReuse(dot.getRhsLabels())) >=
         plan::minTiledRows;
}

} // namespace ingot

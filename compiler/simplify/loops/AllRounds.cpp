#include "compiler/simplify/loops/AllRounds.h"

#include "compiler/simplify/ShapeProver.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot {

/// How many ops, one behind the other, may leave a loop with one value.
constexpr int maxDepth = 12;

static Value withoutReshape(Value value) {
  auto view = value.getDefiningOp<ReshapeOp>();
  return view ? view.getInput() : value;
}

SmallVector<int64_t> insertLabel(ArrayRef<int64_t> labels, int64_t label) {
  SmallVector<int64_t> longer{label};
  for (int64_t old : labels)
    longer.push_back(old < label ? old : old + 1);
  return longer;
}

void AllRounds::addSaved(Value value, size_t carried, const Row &row) {
  saved.try_emplace(withoutReshape(value), Saved{carried, row});
}

LogicalResult AllRounds::forgetSaved(size_t carried) {
  if (used.contains(carried))
    return failure();
  forgotten.insert(carried);
  return success();
}

const AllRounds::Saved *AllRounds::findSaved(Value value) const {
  auto found = saved.find(withoutReshape(value));
  bool isThere = found != saved.end() && !forgotten.contains(found->second.carried);
  return isThere ? &found->second : nullptr;
}

//===--- What can be had -------------------------------------------------------------------===//

bool AllRounds::hasFixedOperands(Operation *view) const {
  return llvm::all_of(view->getOperands().drop_front(),
                      [&](Value operand) { return isOutside(operand, rounds.loop); });
}

bool AllRounds::isFixed(Value value) const {
  // Without a round, no check has made sure that a view stays inside its input.
  bool hasRound = (rounds.getCount() - 1).isNonNegative();
  for (int depth = 0; depth < maxDepth && !isOutside(value, rounds.loop); ++depth) {
    Operation *op = value.getDefiningOp();
    if (!op || !op->hasTrait<View>() || !hasFixedOperands(op) ||
        !(hasRound || ShapeProver().needsNoCheck(op)))
      return false;
    value = op->getOperand(0);
  }
  return isOutside(value, rounds.loop);
}

std::optional<Row> AllRounds::findRead(Value value) const {
  auto op = value.getDefiningOp<SliceOp>();
  return op && isFixed(op.getInput()) ? rounds.findRow(op) : std::nullopt;
}

LogicalResult AllRounds::studyFactor(Value factor, Needs &needs, int depth) {
  Needs own;
  if (succeeded(study(factor, own, depth)) && own.unsaved.empty()) {
    needs.products.append(own.products);
    return success();
  }
  std::optional<Shape> shape = findFixedShape(b, factor, rounds.loop);
  if (!shape || !rounds.canStack(*shape))
    return failure();
  needs.unsaved.insert(factor);
  return success();
}

LogicalResult AllRounds::study(Value value, Needs &needs, int depth) {
  std::optional<Shape> shape = findFixedShape(b, value, rounds.loop);
  if (!shape || !rounds.canStack(*shape))
    return failure();
  if (isFixed(value) || findRead(value) || findSaved(value))
    return success();
  Operation *op = value.getDefiningOp();
  if (!op || depth == maxDepth)
    return failure();
  if (isa<ReshapeOp, TransposeOp, SliceOp>(op))
    return hasFixedOperands(op) ? study(op->getOperand(0), needs, depth + 1) : failure();

  // Work that the loop needs for something else would be done twice.
  if (!op->hasOneUse())
    return failure();
  if (auto product = dyn_cast<DotOp>(op)) {
    if (isFixed(product.getLhs()) == isFixed(product.getRhs()))
      return failure();
    needs.products.push_back(product);
    return studyFactor(isFixed(product.getLhs()) ? product.getRhs() : product.getLhs(), needs,
                       depth + 1);
  }
  return success(op->hasTrait<Elementwise>() && llvm::all_of(getInputs(op), [&](Value input) {
                   return succeeded(study(input, needs, depth + 1));
                 }));
}

//===--- Computing it ----------------------------------------------------------------------===//

Tensor AllRounds::getFixed(Value value) {
  if (isOutside(value, rounds.loop))
    return b.wrap(value);
  Operation *view = value.getDefiningOp();
  Value input = getFixed(view->getOperand(0)).getValue();
  Operation *copy = b.clone(*view);
  copy->setOperand(0, input);
  return b.wrap(copy->getResult(0));
}

/// The axis of the rounds first, and then the others.
static SmallVector<int64_t> getRoundsFirst(const Row &row) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(row.sizes)));
  std::rotate(order.begin(), order.begin() + row.axis, order.begin() + row.axis + 1);
  return order;
}

static Shape withAt(Shape dims, int64_t axis, const Dim &dim) {
  dims[axis] = dim;
  return dims;
}

/// Whether the rounds visit every element of `whole`. They visit none outside it.
static bool coversAll(const Rounds &rounds, Tensor whole, const Row &row) {
  Shape shape = whole.getShape();
  return rounds.isCount(shape[row.axis]) && withAt(shape, row.axis, 1) == row.sizes;
}

Tensor AllRounds::getVisited(Tensor whole, const Row &row) {
  Shape sizes = withAt(row.sizes, row.axis, rounds.getCount());
  if (coversAll(rounds, whole, row))
    return reshape(whole, sizes);
  return slice(whole, withAt(row.starts, row.axis, row.walk.lowest), sizes);
}

Tensor AllRounds::getRows(Tensor whole, const Row &row, ArrayRef<Dim> shape) {
  Tensor rows = transpose(getVisited(whole, row), getRoundsFirst(row));
  return reshape(row.walk.isReversed == isReversed ? rows : reverse(rows, 0), shape);
}

Tensor AllRounds::put(Tensor whole, const Row &row, Tensor rows, bool adds) {
  SmallVector<int64_t> order = getRoundsFirst(row);
  rows = reshape(rows, applyPermutation(withAt(row.sizes, row.axis, rounds.getCount()), order));
  if (row.walk.isReversed != isReversed)
    rows = reverse(rows, 0);
  rows = transpose(rows, invertPermutationVector(order));
  if (adds)
    rows = getVisited(whole, row) + rows;
  if (coversAll(rounds, whole, row))
    return reshape(rows, whole.getShape());
  return updateSlice(whole, rows, withAt(row.starts, row.axis, row.walk.lowest));
}

Tensor AllRounds::multiply(DotOp op) {
  auto getFactor = [&](Value factor, ArrayRef<int64_t> labels) {
    SmallVector<int64_t> longer = insertLabel(labels, 0);
    if (!isFixed(factor))
      return std::pair(get(factor), longer);
    longer.erase(longer.begin());
    return std::pair(getFixed(factor), longer);
  };
  auto [lhs, lhsLabels] = getFactor(op.getLhs(), op.getLhsLabels());
  auto [rhs, rhsLabels] = getFactor(op.getRhs(), op.getRhsLabels());
  b.attributeTo(op);
  return dot(lhs, lhsLabels, rhs, rhsLabels, op.getType().getRank() + 1);
}

/// A view or an elementwise op, on all rounds.
Tensor AllRounds::repeat(Operation *op, ArrayRef<Dim> shape) {
  Tensor first = get(op->getOperand(0));
  b.attributeTo(op);
  if (isa<ReshapeOp>(op))
    return reshape(first, shape);
  if (auto view = dyn_cast<TransposeOp>(op))
    return transpose(first, insertLabel(view.getPermutation(), 0));
  if (auto view = dyn_cast<SliceOp>(op))
    return slice(first, withRows(0, view.getStartDims()), shape, withRows(1, view.getStepDims()));

  Values operands = {reshape(first, shape).getValue()};
  for (Value input : getInputs(op).drop_front())
    operands.push_back(reshape(get(input), shape).getValue());
  operands.append(b.materializeDynamic(shape));
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  Value result = copy->getResult(0);
  result.setType(RankedTensorType::get(getStatics(shape), getElementTypeOrSelf(result)));
  return b.wrap(result);
}

Tensor AllRounds::get(Value value) {
  Shape shape = withRows(rounds.getCount(), b.getShape(value));
  if (isFixed(value))
    return broadcast(getFixed(value), shape);
  if (std::optional<Row> row = findRead(value))
    return getRows(getFixed(value.getDefiningOp()->getOperand(0)), *row, shape);
  if (const Saved *found = findSaved(value)) {
    used.insert(found->carried);
    return getRows(b.wrap(WhileOp(rounds.loop).getFinals()[found->carried]), found->row, shape);
  }
  if (auto product = value.getDefiningOp<DotOp>())
    return multiply(product);
  return repeat(value.getDefiningOp(), shape);
}

} // namespace ingot

#include "compiler/gradients/Tape.h"

#include "compiler/gradients/Sizes.h"

using namespace mlir;

namespace ingot {

/// Replaces `op` with one whose results have `types`, of which its own are the first. Returns the
/// others.
static Values extendResults(Operation *op, TypeRange types, OpOrder &order) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), types, op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *extended = OpBuilder(op).create(state);
  order.putAt(extended, order.getPosition(op));

  size_t count = op->getNumResults();
  op->replaceAllUsesWith(extended->getResults().take_front(count));
  op->erase();
  return extended->getResults().drop_front(count);
}

static Values yieldAlso(Block *side, ValueRange values, ValueRange otherwise, OpOrder &order) {
  auto branch = cast<scf::IfOp>(side->getParentOp());
  bool isFirst = side == branch.thenBlock();
  branch.thenYield().getResultsMutable().append(isFirst ? values : otherwise);
  branch.elseYield().getResultsMutable().append(isFirst ? otherwise : values);
  return extendResults(branch, branch.thenYield().getOperandTypes(), order);
}

/// Returns `lists` as `block` sees them. Its op is valid again after `passOut`.
static Values passIn(Block *block, ValueRange lists) {
  auto loop = dyn_cast<WhileOp>(block->getParentOp());
  if (!loop)
    return lists;
  loop.getInitialMutable().append(lists);
  auto varying = llvm::to_vector(loop.getVarying().getValue());
  varying.append(lists.size(), ArrayAttr::get(loop.getContext(), {}));
  loop.setVaryingAttr(ArrayAttr::get(loop.getContext(), varying));
  return llvm::map_to_vector(lists, [&](Value list) -> Value {
    return block->addArgument(list.getType(), list.getLoc());
  });
}

static Values passOut(Block *block, ValueRange passedIn, ValueRange lists, OpOrder &order) {
  auto loop = dyn_cast<WhileOp>(block->getParentOp());
  if (!loop)
    return yieldAlso(block, lists, passedIn, order);
  loop.getNext().getValuesMutable().append(lists);
  return extendResults(loop, block->getArgumentTypes(), order);
}

/// Lists hold no sizes or conditions, so these become tensors.
static Type toItemType(Type type) {
  if (!type.isIntOrIndex())
    return type;
  return RankedTensorType::get({}, type.isIndex() ? IntegerType::get(type.getContext(), 64) : type);
}

/// A value is appended at once, so that the rest of the round can overwrite it.
static Value record(TensorBuilder &b, Value list, Value value) {
  Operation *source = value.getDefiningOp();
  b.attributeTo(source ? source : value.getParentBlock()->getParentOp());
  b.setInsertionPoint(value.getParentBlock(), getPointBehind(value));
  if (value.getType().isIntOrIndex())
    value = b.createPlaced<FromScalarOp>(getItemType(list), value);
  return append(b, list, value);
}

Tapes saveRounds(ArrayRef<Block *> nest, ValueRange values, OpOrder &order) {
  Operation *outermost = nest.front()->getParentOp();
  TensorBuilder b(outermost->getLoc(), outermost->getContext(), &order);
  b.attributeTo(outermost);
  b.setInsertionPoint(outermost);
  // Before each op of the nest, and at last inside the innermost.
  SmallVector<Values, 0> levels = {llvm::map_to_vector(
      values, [&](Value value) { return createEmptyList(b, toItemType(value.getType())); })};
  for (Block *block : nest)
    levels.push_back(passIn(block, levels.back()));

  Values lists = levels.pop_back_val();
  b.setInsertionPoint(nest.back()->getParentOp());
  Dim start = getLength(b, levels.back().front());
  for (auto [list, value] : llvm::zip_equal(lists, values))
    list = record(b, list, value);
  for (Block *block : llvm::reverse(nest))
    lists = passOut(block, levels.pop_back_val(), lists, order);
  return {lists, start};
}

Value readTape(TensorBuilder &b, Value list, const Dim &slot, Type type, ValueRange sizes) {
  Value index = b.materialize(slot);
  Value item = b.createPlaced<ListGetOp>(getItemType(list), list, index, /*orZeros=*/false, sizes);
  return type.isIntOrIndex() ? b.createPlaced<ToScalarOp>(type, item) : item;
}

Values saveSide(Block *side, ValueRange values, OpOrder &order) {
  auto branch = cast<scf::IfOp>(side->getParentOp());
  TensorBuilder b(branch.getLoc(), branch.getContext(), &order);
  b.attributeTo(branch);
  b.setInsertionPoint(side == branch.thenBlock() ? branch.elseYield() : branch.thenYield());
  Values undefined =
      llvm::map_to_vector(values, [&](Value value) { return createUndefined(b, value.getType()); });
  return yieldAlso(side, values, undefined, order);
}

} // namespace ingot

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

/// Lists hold no sizes or conditions, so these become tensors.
static Value toItem(TensorBuilder &b, Value value) {
  if (!value.getType().isIntOrIndex())
    return value;
  Type element = value.getType().isIndex() ? b.getI64Type() : value.getType();
  return b.createPlaced<FromScalarOp>(RankedTensorType::get({}, element), value);
}

static Values saveRounds(WhileOp loop, ValueRange values, OpOrder &order) {
  TensorBuilder b(loop.getLoc(), loop.getContext(), &order);
  auto varying = llvm::to_vector(loop.getVarying().getValue());
  for (Value value : values) {
    // A value is appended at once, so that the rest of the round can overwrite it.
    Operation *source = value.getDefiningOp();
    b.attributeTo(source ? source : loop);
    b.setInsertionPoint(loop.getBody(), getPointBehind(value));
    Value item = toItem(b, value);
    Value tape = loop.getBody()->addArgument(b.getType<ListType>(item.getType()), b.getLoc());
    loop.getNext().getValuesMutable().append(append(b, tape, item));

    b.setInsertionPoint(loop);
    loop.getInitialMutable().append(createEmptyList(b, item.getType()));
    varying.push_back(b.getArrayAttr({}));
  }
  loop.setVaryingAttr(b.getArrayAttr(varying));
  return extendResults(loop, loop.getBody()->getArgumentTypes(), order);
}

static Values saveSide(scf::IfOp branch, Block *side, ValueRange values, OpOrder &order) {
  auto yield = cast<scf::YieldOp>(side->getTerminator());
  scf::YieldOp otherYield = side == branch.thenBlock() ? branch.elseYield() : branch.thenYield();
  TensorBuilder b(branch.getLoc(), branch.getContext(), &order);
  b.attributeTo(branch);
  b.setInsertionPoint(otherYield);
  for (Value value : values) {
    yield.getResultsMutable().append(value);
    otherYield.getResultsMutable().append(createUndefined(b, value.getType()));
  }
  return extendResults(branch, yield.getOperandTypes(), order);
}

Values save(Block *block, ValueRange values, OpOrder &order) {
  if (values.empty())
    return {};
  if (auto loop = dyn_cast<WhileOp>(block->getParentOp()))
    return saveRounds(loop, values, order);
  return saveSide(cast<scf::IfOp>(block->getParentOp()), block, values, order);
}

Value restore(TensorBuilder &b, Value saved, Value round, Type type, ValueRange sizes) {
  if (!round)
    return sizes.empty() ? saved : b.createPlaced<ReshapeOp>(type, saved, sizes);
  Value item = b.createPlaced<ListGetOp>(getItemType(saved), saved, round, false, sizes);
  return type.isIntOrIndex() ? b.createPlaced<ToScalarOp>(type, item) : item;
}

} // namespace ingot

#include "compiler/gradients/Residuals.h"

#include "compiler/gradients/Sizes.h"
#include "compiler/gradients/Tape.h"
#include "compiler/gradients/Variance.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace ingot {

namespace {

/// Serves one mirror. What its backward block then uses of an outer forward block is left to the
/// mirror of that one.
class ResidualPasser {
public:
  ResidualPasser(Mirror mirror, Variance &variance, OpOrder &order)
      : forward(mirror.forward), backward(mirror.backward), variance(variance), order(order),
        b(backward->getParentOp()->getLoc(), backward->getParentOp()->getContext(), &order) {}

  void run();

private:
  bool isInside(Value value) const { return value.getParentBlock() == forward; }
  WhileOp getLoop() const { return dyn_cast<WhileOp>(forward->getParentOp()); }

  void removeDeadOps();
  void measureInForwardBlock();
  Value getForwardLength(Value list);
  SmallVector<OpOperand *> findUses() const;
  void need(Value value);
  void decide(Value value);
  Value readBefore(ReadOp read);
  void save();
  void provide();
  void restoreSaved(Value value);

  Block *forward;
  Block *backward;
  Variance &variance;
  OpOrder &order;
  TensorBuilder b;

  DenseMap<Value, Value> lengths;
  llvm::SetVector<Value> needed;
  DenseSet<Operation *> repeated;
  llvm::SetVector<Value> toSave;
  /// From a forward value to the result that hands it out.
  IRMapping saved;
  /// From a forward value to what stands for it in the backward block.
  IRMapping provided;
  /// Where the tapes have what the present backward round needs.
  Dim slot;
};

} // namespace

void ResidualPasser::run() {
  removeDeadOps();
  measureInForwardBlock();
  SmallVector<OpOperand *> uses = findUses();
  for (OpOperand *use : uses)
    need(use->get());
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way
  for (size_t next = 0; next < needed.size(); ++next)
    decide(needed[next]);

  if (!toSave.empty())
    save();
  provide();
  for (OpOperand *use : uses)
    use->set(provided.lookup(use->get()));
  for (Operation &op : *backward)
    order.putLast(&op);
}

/// Rules make more than they use, which must not cost a tape.
void ResidualPasser::removeDeadOps() {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*backward)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

/// Where only a size or a length is used, that is saved and not the tensor or list.
void ResidualPasser::measureInForwardBlock() {
  backward->walk([&](Operation *op) {
    if (!isa<DimOp, ListLengthOp>(op) || !isInside(op->getOperand(0)))
      return;
    auto dim = dyn_cast<DimOp>(op);
    op->getResult(0).replaceAllUsesWith(dim ? getSize(dim.getInput(), dim.getAxisAttr().getInt())
                                            : getForwardLength(op->getOperand(0)));
    op->erase();
  });
}

/// The initial value of `list`, if it is carried and gets one element in each round, as a tape
/// does; otherwise null.
static Value getStartOfSteadyGrowth(WhileOp loop, Value list) {
  auto carried = dyn_cast<BlockArgument>(list);
  if (!carried)
    return {};
  auto longer = loop.getNext()->getOperand(carried.getArgNumber()).getDefiningOp<ListAppendOp>();
  return longer && longer.getList() == list ? loop->getOperand(carried.getArgNumber()) : Value();
}

Value ResidualPasser::getForwardLength(Value list) {
  Value &length = lengths[list];
  if (length)
    return length;
  WhileOp loop = getLoop();
  Value initial = loop ? getStartOfSteadyGrowth(loop, list) : Value();
  TensorBuilder builder(list.getLoc(), list.getContext());
  Dim size;
  if (initial) {
    builder.setInsertionPoint(loop);
    size = getLength(builder, initial) + Dim(loop.getRound());
  }
  builder.setInsertionPoint(forward, getPointBehind(list));
  length = builder.materialize(initial ? size : getLength(builder, list));
  return length;
}

SmallVector<OpOperand *> ResidualPasser::findUses() const {
  SmallVector<OpOperand *> uses;
  backward->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (isInside(use.get()))
        uses.push_back(&use);
  });
  return uses;
}

void ResidualPasser::need(Value value) {
  if (isInside(value))
    needed.insert(value);
}

void ResidualPasser::decide(Value value) {
  if (WhileOp loop = getLoop(); loop && value == loop.getRound())
    return;
  Operation *op = value.getDefiningOp();
  if (auto read = dyn_cast_if_present<ReadOp>(op); read && !variance.writes(forward, read)) {
    provided.map(value, readBefore(read));
    return;
  }
  bool isRepeated = op && variance.isWorthRepeating(op);
  if (isRepeated)
    repeated.insert(op);
  else
    toSave.insert(value);
  for (Value input : isRepeated ? getUsedValues(op) : getSizes(value))
    need(input);
}

/// The backward block cannot read the variable itself, which may have been assigned to by then.
Value ResidualPasser::readBefore(ReadOp read) {
  Operation *parent = forward->getParentOp();
  Operation *early = OpBuilder(parent).clone(*read);
  order.putAt(early, order.getPosition(parent));
  variance.addOp(early);
  return early->getResult(0);
}

void ResidualPasser::save() {
  if (!getLoop())
    return saved.map(toSave, saveSide(forward, toSave.getArrayRef(), order));
  SmallVector<Block *> nest = {forward};
  while (variance.isInLoop(nest.back()->getParentOp()))
    nest.push_back(nest.back()->getParentOp()->getBlock());
  std::ranges::reverse(nest);
  Tapes tapes = saveRounds(nest, toSave.getArrayRef(), order);
  saved.map(toSave, tapes.lists);
  slot = tapes.start;
}

void ResidualPasser::provide() {
  b.setInsertionPointToStart(backward);
  if (WhileOp loop = getLoop()) {
    Dim round = Dim(loop.getRounds()) - 1 - Dim(backward->getArgument(0));
    provided.map(loop.getRound(), b.materialize(round));
    slot += round;
  }
  // A size may be defined after its tensor, but is needed before it.
  for (Value value : toSave)
    if (value.getType().isIndex())
      restoreSaved(value);
  llvm::for_each(forward->getArguments(), [&](Value value) { restoreSaved(value); });
  for (Operation &op : *forward) {
    if (repeated.contains(&op))
      b.clone(op, provided);
    else
      llvm::for_each(op.getResults(), [&](Value value) { restoreSaved(value); });
  }
}

void ResidualPasser::restoreSaved(Value value) {
  if (!saved.contains(value) || provided.contains(value))
    return;
  Operation *source = value.getDefiningOp();
  b.attributeTo(source ? source : forward->getParentOp());
  Values sizes = getSizes(value);
  for (Value &size : sizes)
    size = provided.lookupOrDefault(size);
  Value result = saved.lookup(value);
  if (getLoop())
    result = readTape(b, result, slot, value.getType(), sizes);
  else if (!sizes.empty())
    result = b.createPlaced<ReshapeOp>(value.getType(), result, sizes);
  provided.map(value, result);
}

void passResiduals(ArrayRef<Mirror> mirrors, OpOrder &order) {
  Variance variance;
  for (const Mirror &mirror : llvm::reverse(mirrors))
    variance.addNest(mirror.forward->getParentOp());
  for (const Mirror &mirror : mirrors)
    ResidualPasser(mirror, variance, order).run();
}

} // namespace ingot

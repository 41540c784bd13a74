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
  Value round;
};

} // namespace

void ResidualPasser::run() {
  removeDeadOps();
  measureInForwardBlock();
  SmallVector<OpOperand *> uses = findUses();
  for (OpOperand *use : uses)
    need(use->get());
  for (size_t next = 0; next < needed.size(); ++next)
    decide(needed[next]);

  saved.map(toSave, save(forward, toSave.getArrayRef(), order));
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

/// Whether `list` is carried, starts empty and gets one element in each round, as a tape does.
static bool growsWithRounds(WhileOp loop, Value list) {
  auto carried = dyn_cast<BlockArgument>(list);
  if (!carried || !loop->getOperand(carried.getArgNumber()).getDefiningOp<EmptyListOp>())
    return false;
  auto longer = loop.getNext()->getOperand(carried.getArgNumber()).getDefiningOp<ListAppendOp>();
  return longer && longer.getList() == list;
}

Value ResidualPasser::getForwardLength(Value list) {
  if (WhileOp loop = getLoop(); loop && growsWithRounds(loop, list))
    return loop.getRound();
  Value &length = lengths[list];
  if (!length) {
    OpBuilder builder(forward, getPointBehind(list));
    length = ListLengthOp::create(builder, list.getLoc(), list);
  }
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

void ResidualPasser::provide() {
  b.setInsertionPointToStart(backward);
  if (WhileOp loop = getLoop()) {
    round = b.materialize(Dim(loop.getRounds()) - 1 - Dim(backward->getArgument(0)));
    provided.map(loop.getRound(), round);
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
  provided.map(value, restore(b, saved.lookup(value), round, value.getType(), sizes));
}

void passResiduals(ArrayRef<Mirror> mirrors, OpOrder &order) {
  Variance variance;
  for (const Mirror &mirror : llvm::reverse(mirrors))
    variance.addNest(mirror.forward->getParentOp());
  for (const Mirror &mirror : mirrors)
    ResidualPasser(mirror, variance, order).run();
}

} // namespace ingot

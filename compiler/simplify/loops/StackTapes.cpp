// A list that a loop fills slot by slot, and that is only read after it, need not be a list. As the
// rows of one tensor it never grows, has no table of sizes, and is stacked already.

#include "compiler/simplify/CountedLoops.h"
#include "compiler/simplify/Effects.h"
#include "compiler/simplify/loops/Passes.h"
#include "compiler/simplify/loops/Rounds.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_STACKTAPES
#include "compiler/simplify/loops/Passes.h.inc"

constexpr size_t maxRepeatedOps = 16;
/// A concatenation this short is a shape.
constexpr int64_t maxRepeatedElements = 8;

static bool isQuery(Operation *op) {
  auto get = dyn_cast<ListGetOp>(op);
  return get ? !get.getOrZeros() : isa<ListDimOp, ListLengthOp>(op);
}

/// Whether `op` is a query, or a read of a cotangent that surely finds an element of `shape` there.
static bool isAnswerable(Operation *op, const Rounds &rounds, ArrayRef<Dim> shape) {
  auto get = dyn_cast<ListGetOp>(op);
  auto loop = dyn_cast<WhileOp>(op->getParentOp());
  if (isQuery(op) || !get || !loop)
    return isQuery(op);
  std::optional<Rounds> readers = Rounds::find(loop);
  return readers && rounds.isCount(readers->getCount()) && readers->visitsAll(Dim(get.getSlot())) &&
         ArrayRef(buildBefore(op).getShape(get)) == shape;
}

/// Answers each query of `list`, which has `length` elements, with the help of `getElement`.
static void answerQueries(Value list, const Dim &length,
                          function_ref<Tensor(TensorBuilder &, Value slot)> getElement) {
  for (Operation *query : llvm::to_vector(list.getUsers())) {
    TensorBuilder b = buildBefore(query);
    Value answer;
    if (auto dim = dyn_cast<ListDimOp>(query)) {
      answer = b.materialize(getElement(b, dim.getSlot()).getShape()[dim.getAxis()]);
    } else if (auto get = dyn_cast<ListGetOp>(query)) {
      // Its users know the element's sizes by the names that `get` gives them.
      Value element = getElement(b, get.getSlot()).getValue();
      answer = b.createPlaced<ReshapeOp>(get.getType(), element, get.getSizes());
    } else {
      answer = b.materialize(length);
    }
    query->getResult(0).replaceAllUsesWith(answer);
    query->erase();
  }
}

//===--- Elements that are not worth saving ------------------------------------------------===//

static bool isCheap(Operation *op) {
  if (auto joined = dyn_cast<ConcatOp>(op))
    return joined.getType().hasStaticShape() &&
           joined.getType().getNumElements() <= maxRepeatedElements;
  return isScalarWork(op) || op->hasTrait<View>();
}

/// Adds to `ops`, in order, those that make `value` from the round and from what is outside.
static LogicalResult collectRecipe(Value value, WhileOp loop, llvm::SetVector<Operation *> &ops,
                                   size_t &budget) {
  Operation *op = value.getDefiningOp();
  if (isOutside(value, loop) || value == loop.getRound() || ops.contains(op))
    return success();
  if (!op || !isCheap(op) || budget == 0)
    return failure();
  --budget;
  for (Value operand : op->getOperands())
    if (failed(collectRecipe(operand, loop, ops, budget)))
      return failure();
  ops.insert(op);
  return success();
}

static LogicalResult repeatElements(WhileOp loop, size_t number) {
  Value element = findTapedValue(loop, number);
  llvm::SetVector<Operation *> recipe;
  size_t budget = maxRepeatedOps;
  if (!element || !llvm::all_of(loop.getFinals()[number].getUsers(), isQuery) ||
      failed(collectRecipe(element, loop, recipe, budget)))
    return failure();
  answerQueries(loop.getFinals()[number], Dim(loop.getRounds()), [&](TensorBuilder &b, Value slot) {
    IRMapping mapping;
    mapping.map(loop.getRound(), slot);
    for (Operation *op : recipe)
      b.clone(*op, mapping);
    return b.wrap(mapping.lookupOrDefault(element));
  });
  return success();
}

//===--- Rows ------------------------------------------------------------------------------===//

/// Whether `list` has a slot for each round, and all are missing.
static bool isBlank(Value list, const Rounds &rounds) {
  while (auto cast = list.getDefiningOp<ListCastOp>())
    list = cast.getList();
  auto resized = list.getDefiningOp<ListResizeOp>();
  return resized && resized.getList().getDefiningOp<EmptyListOp>() &&
         rounds.isCount(Dim(resized.getLength()));
}

/// The slot that a round fills, if the rounds fill each slot of that carried list once.
static std::optional<Dim> findFilledSlot(Rounds &rounds, size_t number) {
  WhileOp loop = rounds.loop;
  Value carried = loop.getCarried()[number];
  Operation *change = loop.getNext().getValues()[number].getDefiningOp();
  if (!change || !change->hasOneUse() || !carried.hasOneUse())
    return std::nullopt;
  if (findTapedValue(loop, number))
    return Dim(loop.getRound());
  Value initial = loop.getInitial()[number];
  bool grows = isa<ListAddOp>(change) && initial.getDefiningOp<EmptyListOp>();
  if (!isa<ListSetOp, ListAddOp>(change) || change->getOperand(0) != carried ||
      !(grows || isBlank(initial, rounds)))
    return std::nullopt;
  Dim slot(change->getOperand(1));
  return rounds.visitsAll(slot) ? std::optional(slot) : std::nullopt;
}

static void stackElements(Rounds &rounds, size_t number) {
  std::optional<Dim> slot = findFilledSlot(rounds, number);
  if (!slot)
    return;
  WhileOp loop = rounds.loop;
  Operation *change = loop.getNext().getValues()[number].getDefiningOp();
  Value element = change->getOperands().back();
  TensorBuilder before = buildBefore(loop);
  std::optional<Shape> shape = findFixedShape(before, element, loop);
  Value outcome = loop.getFinals()[number];
  auto fits = [&](Operation *user) { return isAnswerable(user, rounds, *shape); };
  if (!shape || !rounds.canStack(*shape) || !llvm::all_of(outcome.getUsers(), fits))
    return;

  before.attributeTo(change);
  Tensor blank = before.createSized<UndefinedOp>(withRows(rounds.getCount(), *shape),
                                                 getElementTypeOrSelf(element));
  Value carried = loop.getCarried()[number];
  loop.getInitialMutable()[number].set(blank.getValue());
  carried.setType(blank.getType());
  outcome.setType(blank.getType());

  TensorBuilder inside = buildBefore(change);
  Tensor written = setRow(inside.wrap(carried), *slot, inside.wrap(element));
  loop.getNext().getValuesMutable()[number].set(written.getValue());
  change->erase();
  answerQueries(outcome, rounds.getCount(), [&](TensorBuilder &b, Value position) {
    return pickRow(b.wrap(outcome), Dim(position));
  });
}

namespace {

struct StackTapesPass : impl::StackTapesBase<StackTapesPass> {
  void runOnOperation() override {
    for (WhileOp loop : findLoops(getOperation())) {
      std::optional<Rounds> rounds = Rounds::find(loop);
      for (auto [number, outcome] : llvm::enumerate(loop.getFinals())) {
        auto list = dyn_cast<ListType>(outcome.getType());
        if (!list || isa<ListType>(list.getElementType()))
          continue;
        if (failed(repeatElements(loop, number)) && rounds)
          stackElements(*rounds, number);
      }
    }
  }
};

} // namespace
} // namespace ingot

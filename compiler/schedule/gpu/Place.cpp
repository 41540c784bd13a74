// Marks the ops and variables that are on the GPU, and gives each use a tensor on its own side.

#include "compiler/schedule/gpu/Devices.h"
#include "compiler/schedule/gpu/GpuRoutines.h"
#include "compiler/schedule/gpu/Guards.h"
#include "compiler/schedule/gpu/Passes.h"
#include "dialects/ingot/DimBuilder.h"
#include "dialects/plan/Placement.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_PLACE
#include "compiler/schedule/gpu/Passes.h.inc"

/// The runtime can take back the blocks that this claims.
constexpr StringLiteral undoableRoutine = "random_advance";

/// Where `user` gets its copy of `tensor`: as late as can be, but not again in each round of a
/// loop.
static Operation *findCrossing(Value tensor, Operation *user) {
  Operation *crossing = user;
  for (Operation *inner = user; inner->getBlock() != tensor.getParentBlock();) {
    inner = inner->getParentOp();
    if (!isa<scf::IfOp>(inner))
      crossing = inner;
  }
  return crossing;
}

static bool isFeed(Value tensor) {
  return isa<BlockArgument>(tensor) && isa<func::FuncOp>(tensor.getParentBlock()->getParentOp());
}

/// The same as `tensor`, which `isOnBothSides`, but on the GPU. What is undefined is zero there,
/// since kernels copy and select it, and none may read memory that was never written.
static Value recreateOnGpu(DimBuilder &b, Value tensor) {
  auto onGpu = [](Operation *op) { return plan::setOnGpu(op), op->getResult(0); };
  Operation *op = tensor.getDefiningOp();
  if (isa<ConstantOp>(op))
    return onGpu(b.clone(*op));
  TypedAttr splat =
      isa<UndefinedOp>(op) ? b.getZeroAttr(getElementTypeOrSelf(tensor)) : getSplatValue(tensor);
  auto scalar = DenseElementsAttr::get(RankedTensorType::get({}, splat.getType()), splat);
  return onGpu(BroadcastOp::create(b, tensor.getType(), onGpu(ConstantOp::create(b, scalar)),
                                   ArrayRef<int64_t>(), getResultSizes(op)));
}

/// A gather clamps its indices, but counts on a check to keep it from an axis that is empty.
static void waitIfNothingToPick(GatherOp gather) {
  DimBuilder b(gather.getLoc(), gather);
  Dim choices = b.getShape(gather.getInput())[gather.getAxis()];
  Dim picks = product(b.getShape(gather.getIndices()));
  if ((choices - picks).isNonNegative() || picks.divideExactly(choices))
    return;
  b.when(b.both(b.equal(choices, 0), b.less(0, picks)), [&] { plan::WaitOp::create(b); });
}

/// Keeps `op` from running behind a guard that has failed, if it could do harm there. A routine of
/// the host may have effects, or trust inputs whose copies on the GPU have been checked.
static void awaitGuards(Operation *op) {
  auto call = dyn_cast<ExternOp>(op);
  if (call && (call.getHasEffects() || !plan::isOnGpu(op)) &&
      call.getRoutine() != undoableRoutine) {
    OpBuilder b(op);
    plan::WaitOp::create(b, op->getLoc());
  }
  if (isa<GatherOp>(op) && !isa<plan::GuardOp>(op->getParentOp()))
    waitIfNothingToPick(cast<GatherOp>(op));
}

namespace {

class Placer {
public:
  Placer(func::FuncOp entry, const Sides &sides) : entry(entry), sides(sides) {}
  void run();

private:
  Value bringAcross(Value tensor, Operation *user);
  void mark(Operation *op);

  func::FuncOp entry;
  const Sides &sides;
  /// The copies of tensors on the other side, by the block that has them.
  DenseMap<std::pair<Value, Block *>, Value> copies;
};

Value Placer::bringAcross(Value tensor, Operation *user) {
  for (Operation *outer = user; outer != entry; outer = outer->getParentOp())
    if (Value copy = copies.lookup({tensor, outer->getBlock()}))
      return copy;

  DimBuilder b(user->getLoc(),
               isFeed(tensor) ? &entry.front().front() : findCrossing(tensor, user));
  Value &copy = copies[{tensor, b.getInsertionBlock()}];
  if (Sides::isOnBothSides(tensor))
    return copy = recreateOnGpu(b, tensor);
  Shape shape = b.getShape(tensor);
  auto mirror = plan::MirrorOp::create(b, tensor.getType(), tensor, b.materializeDynamic(shape));
  plan::setOnGpu(mirror, !sides.isOnGpu(tensor));
  return copy = mirror;
}

void Placer::mark(Operation *op) {
  op->removeDiscardableAttr(deviceAttrName);
  if (op->getNumRegions() > 0 || op->getNumResults() == 0 || !isTensor(op->getResult(0)) ||
      !sides.isOnGpu(op->getResult(0)))
    return;
  plan::setOnGpu(op);
  if (auto call = dyn_cast<ExternOp>(op))
    call.setRoutine(findGpuRoutine(call)->name);
}

void Placer::run() {
  SmallVector<Operation *> ops;
  entry.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  bool hasGuards = llvm::any_of(ops, llvm::IsaPred<plan::GuardOp>);

  for (Operation *op : ops) {
    SmallVector<OpOperand *> crossing;
    for (OpOperand &use : op->getOpOperands())
      if (isTensor(use.get()) && sides.isNeededOnGpu(use) == !sides.isOnGpu(use.get()))
        crossing.push_back(&use);
    for (OpOperand *use : crossing)
      use->set(bringAcross(use->get(), op));
    mark(op);
    if (hasGuards)
      awaitGuards(op);
  }
  plan::setOnGpu(entry);
}

struct PlacePass : impl::PlaceBase<PlacePass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto entries =
        llvm::filter_to_vector(module.getOps<func::FuncOp>(), std::not_fn(isDatasetFunction));
    Sides before(module);
    for (func::FuncOp entry : entries)
      formGuards(entry, before);

    Sides sides(module);
    for (func::FuncOp entry : entries)
      Placer(entry, sides).run();
    SmallVector<bool> variables;
    for (auto variable : module.getOps<VariableOp>())
      variables.push_back(sides.isOnGpu(variable.getSymNameAttr()));
    module->setDiscardableAttr(plan::gpuVariablesAttrName,
                               DenseBoolArrayAttr::get(&getContext(), variables));
  }
};

} // namespace
} // namespace ingot

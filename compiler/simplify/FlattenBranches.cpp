// A branch that only chooses between scalars hides them from folding, and keeps the work around it
// apart. The flags that `break`, `continue` and `return` turn into are the common case.

#include "compiler/simplify/Effects.h"
#include "compiler/simplify/Passes.h"
#include "dialects/ingot/TensorBuilder.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_FLATTENBRANCHES
#include "compiler/simplify/Passes.h.inc"

/// About what a mispredicted jump costs.
constexpr int maxSpeculatedOps = 12;

static bool costsNothing(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>() || isa<UndefinedOp, FromScalarOp, ToScalarOp>(op);
}

static bool isSlow(Operation *op) {
  if (isa<DivOp, RemOp>(op))
    return isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) ||
           !getSplatValue(op->getOperand(1));
  return isa<SqrtOp, ExpOp, Expm1Op, LogOp, Log1pOp, TanhOp, SinOp, CosOp, ErfOp, PowOp, Atan2Op,
             RandomBitsOp>(op);
}

static bool isCheap(scf::IfOp branch) {
  if (branch.getNumResults() == 0 || !llvm::all_of(branch.getResultTypes(), isScalar))
    return false;
  int count = 0;
  for (Block *side : {branch.thenBlock(), branch.elseBlock()})
    for (Operation &op : side->without_terminator())
      if (!costsNothing(&op) && (!isScalarWork(&op) || isSlow(&op) || ++count > maxSpeculatedOps))
        return false;
  return true;
}

static Value chooseCondition(TensorBuilder &b, Value condition, Value onTrue, Value onFalse) {
  if (std::optional<bool> known = getKnownCondition(onTrue))
    return *known ? b.either(condition, onFalse) : b.both(b.negate(condition), onFalse);
  if (std::optional<bool> known = getKnownCondition(onFalse))
    return *known ? b.either(b.negate(condition), onTrue) : b.both(condition, onTrue);
  return arith::SelectOp::create(b, condition, onTrue, onFalse);
}

static Value choose(TensorBuilder &b, Value condition, Value onTrue, Value onFalse) {
  if (onTrue.getDefiningOp<UndefinedOp>())
    return onFalse;
  if (onFalse.getDefiningOp<UndefinedOp>())
    return onTrue;
  Type type = onTrue.getType();
  if (type.isInteger(1))
    return chooseCondition(b, condition, onTrue, onFalse);
  if (!isa<RankedTensorType>(type))
    return arith::SelectOp::create(b, condition, onTrue, onFalse);
  if (!getElementTypeOrSelf(type).isInteger(1))
    return select(b.fromCondition(condition), b.wrap(onTrue), b.wrap(onFalse)).getValue();
  Value first = b.toCondition(b.wrap(onTrue));
  Value second = b.toCondition(b.wrap(onFalse));
  return b.fromCondition(chooseCondition(b, condition, first, second)).getValue();
}

/// A branch that must stay still gives up the scalars that it only chooses between.
static void flatten(scf::IfOp branch) {
  if (branch.getNumResults() == 0)
    return;
  bool takesAll = isCheap(branch);
  for (Block *side : {branch.thenBlock(), branch.elseBlock()})
    for (Operation &op : llvm::make_early_inc_range(side->without_terminator()))
      if (takesAll || op.hasTrait<OpTrait::ConstantLike>())
        op.moveBefore(branch);

  TensorBuilder b(branch.getLoc(), branch);
  b.attributeTo(branch);
  for (auto [result, onTrue, onFalse] : llvm::zip_equal(
           branch.getResults(), branch.thenYield().getResults(), branch.elseYield().getResults())) {
    if (isScalar(result.getType()) && onTrue.getParentBlock() != branch.thenBlock() &&
        onFalse.getParentBlock() != branch.elseBlock())
      result.replaceAllUsesWith(choose(b, branch.getCondition(), onTrue, onFalse));
  }
  if (takesAll)
    branch.erase();
}

namespace {

struct FlattenBranchesPass : impl::FlattenBranchesBase<FlattenBranchesPass> {
  void runOnOperation() override { getOperation().walk(flatten); }
};

} // namespace
} // namespace ingot

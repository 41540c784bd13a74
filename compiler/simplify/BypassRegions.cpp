// Finds the values that pass through a loop or a branch for nothing, and sends their users to the
// source. Inner ops come first, so a value that no level of a nest changes is found in one walk.

#include "compiler/simplify/CountedLoops.h"
#include "compiler/simplify/Passes.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_BYPASSREGIONS
#include "compiler/simplify/Passes.h.inc"

static bool isOutside(Value value, Operation *op) {
  return !op->isAncestor(value.getParentBlock()->getParentOp());
}

/// Only the elements are undefined. A run-time size counts, even 0: that is an empty `stack`.
static bool isPlaceholder(Value value) {
  auto undefined = value.getDefiningOp<UndefinedOp>();
  return undefined && undefined.getSizes().empty();
}

/// Constants and empty lists are often made anew in each region.
static bool areEqual(Value lhs, Value rhs) {
  Attribute constant;
  if (matchPattern(lhs, m_Constant(&constant))) {
    Attribute other;
    return matchPattern(rhs, m_Constant(&other)) && constant == other;
  }
  return lhs == rhs || (lhs.getDefiningOp<EmptyListOp>() && rhs.getDefiningOp<EmptyListOp>());
}

/// Whether `condition` says that `size` is 0, among at most two things.
static bool impliesZero(Value condition, Value size) {
  auto saysSo = [&](Value part) {
    auto test = part.getDefiningOp<arith::CmpIOp>();
    return test && test.getPredicate() == arith::CmpIPredicate::eq && test.getLhs() == size &&
           matchPattern(test.getRhs(), m_Zero());
  };
  auto both = condition.getDefiningOp<arith::AndIOp>();
  return both ? llvm::any_of(both->getOperands(), saysSo) : saysSo(condition);
}

/// Whether two tensors have one shape, and no elements if `condition` holds. That is what is left
/// of the test for a missing slot once its list has become rows.
static bool areEmptyIf(Value condition, Value lhs, Value rhs) {
  auto isSized = [](Value x) { return x.getDefiningOp() && x.getDefiningOp()->hasTrait<Sized>(); };
  if (!isSized(lhs) || !isSized(rhs))
    return false;
  OperandRange sizes = getResultSizes(lhs.getDefiningOp());
  return llvm::equal(sizes, getResultSizes(rhs.getDefiningOp())) &&
         llvm::any_of(sizes, [&](Value size) { return impliesZero(condition, size); });
}

/// A value from before `branch` that serves for both sides; or null.
static Value findCommonValue(scf::IfOp branch, Value onTrue, Value onFalse) {
  for (auto [one, other] : {std::pair(onTrue, onFalse), std::pair(onFalse, onTrue)})
    if (isOutside(one, branch) && (areEqual(one, other) || isPlaceholder(other)))
      return one;
  bool isSame = isOutside(onFalse, branch) && areEmptyIf(branch.getCondition(), onTrue, onFalse);
  return isSame ? onFalse : Value();
}

static void bypass(scf::IfOp branch) {
  DenseMap<std::pair<Value, Value>, Value> twins;
  for (OpResult result : branch.getResults()) {
    Value onTrue = branch.thenYield()->getOperand(result.getResultNumber());
    Value onFalse = branch.elseYield()->getOperand(result.getResultNumber());
    if (Value common = findCommonValue(branch, onTrue, onFalse))
      result.replaceAllUsesWith(common);
    else if (auto [twin, isNew] = twins.try_emplace({onTrue, onFalse}, result); !isNew)
      result.replaceAllUsesWith(twin->second);
  }
}

/// Carried values with one recipe are equal: where they start, what follows, and what may vary.
using Recipe = std::tuple<Value, Value, Attribute>;

static Recipe getRecipe(WhileOp loop, size_t number) {
  // Each gradient of a loop asks for its own tapes, often of the same values.
  if (Value element = findTapedValue(loop, number))
    return {Value(), element, Attribute()};
  return {loop.getInitial()[number], loop.getNext().getValues()[number], loop.getVarying()[number]};
}

static void bypass(WhileOp loop) {
  DenseMap<Recipe, size_t> twins;
  for (auto [number, carried] : llvm::enumerate(loop.getCarried())) {
    Value initial = loop.getInitial()[number];
    Value next = loop.getNext().getValues()[number];
    Value result = loop.getFinals()[number];
    if (next == carried || areEqual(next, initial)) {
      carried.replaceAllUsesWith(initial);
      result.replaceAllUsesWith(initial);
      continue;
    }
    auto [twin, isNew] = twins.try_emplace(getRecipe(loop, number), number);
    if (!isNew) {
      carried.replaceAllUsesWith(loop.getCarried()[twin->second]);
      result.replaceAllUsesWith(loop.getFinals()[twin->second]);
    }
  }
}

namespace {

struct BypassRegionsPass : impl::BypassRegionsBase<BypassRegionsPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      llvm::TypeSwitch<Operation *>(op).Case<scf::IfOp, WhileOp>([](auto typed) { bypass(typed); });
    });
  }
};

} // namespace
} // namespace ingot

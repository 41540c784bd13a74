#include "compiler/gradients/Dependence.h"

#include "compiler/control_flow/FlowOps.h"

using namespace mlir;

namespace ingot {

static bool holdsFloats(Value value) {
  Type type = value.getType();
  while (auto list = dyn_cast<ListType>(type))
    type = list.getElementType();
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isa<FloatType>(tensor.getElementType());
}

static ValueRange getDifferentiableInputs(Operation *op) {
  return llvm::TypeSwitch<Operation *, ValueRange>(op)
      .Case<StopGradientOp, FloorOp, CeilOp, RoundOp, BitcastOp>([](auto) { return ValueRange(); })
      .Case<CustomGradientOp, NoGradientOp>([](auto marker) { return marker.getSources(); })
      .Case([&](GradientOp) { return op->getOperands().take_front(); })
      .Default(ValueRange(op->getOperands()));
}

static void addSteps(Value value, SmallVectorImpl<Dependence> &steps) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  size_t number = argument ? argument.getArgNumber() : cast<OpResult>(value).getResultNumber();
  auto addOperandOf = [&](Operation *user) {
    steps.push_back({value, user->getOperand(number), user});
  };
  if (auto loop = dyn_cast_if_present<WhileOp>(op)) {
    // The condition stands where the round does, so a carried value has one number throughout.
    addOperandOf(loop);
    addOperandOf(loop.getNext());
  } else if (auto branch = dyn_cast_if_present<scf::IfOp>(op)) {
    addOperandOf(branch.thenYield());
    addOperandOf(branch.elseYield());
  } else if (auto scope = dyn_cast_if_present<flow::ScopeOp>(op)) {
    for (flow::LeaveOp leave : scope.getLeaves())
      steps.push_back({value, leave.getValues()[number], leave});
  } else if (!argument) {
    for (Value input : llvm::make_filter_range(getDifferentiableInputs(op), holdsFloats))
      steps.push_back({value, input, op});
  }
}

SmallVector<Dependence, 0> findDependences(Value output, function_ref<bool(Value)> isFollowed) {
  SmallVector<Dependence, 0> steps;
  DenseSet<Value> seen;
  auto reach = [&](Value value) {
    if (seen.insert(value).second && isFollowed(value))
      addSteps(value, steps);
  };
  if (holdsFloats(output))
    reach(output);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way
  for (size_t next = 0; next < steps.size(); ++next)
    reach(steps[next].source);
  return steps;
}

ReadOp findRead(Value value) {
  while (auto watched = value.getDefiningOp<WatchOp>())
    value = watched.getInput();
  return value.getDefiningOp<ReadOp>();
}

DenseMap<StringAttr, VariableUse> findVariableUses(Value loss) {
  DenseMap<StringAttr, VariableUse> uses;
  auto record = [&](Value value, VariableUse use) {
    if (ReadOp read = findRead(value)) {
      VariableUse &known = uses[read.getVariableAttr().getAttr()];
      known = std::max(known, use);
    }
  };
  auto isFinished = [](Value value) {
    return isa<OpResult>(value) || value.getParentBlock()->mightHaveTerminator();
  };
  record(loss, VariableUse::Whole);
  for (const Dependence &step : findDependences(loss, isFinished)) {
    if (isa<WatchOp>(step.user))
      continue;
    auto gather = dyn_cast<GatherOp>(step.user);
    record(step.source, gather && gather.getAxis() == 0 ? VariableUse::Rows : VariableUse::Whole);
  }
  return uses;
}

} // namespace ingot

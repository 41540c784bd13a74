#include "compiler/gradients/Dependence.h"

using namespace mlir;

namespace ingot {

static bool isFloatTensor(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && isa<FloatType>(type.getElementType());
}

SmallVector<Value> getDifferentiableInputs(Operation *op) {
  ValueRange inputs =
      llvm::TypeSwitch<Operation *, ValueRange>(op)
          .Case<StopGradientOp, FloorOp, CeilOp, RoundOp, BitcastOp>(
              [](auto) { return ValueRange(); })
          .Case<CustomGradientOp, NoGradientOp>([](auto marker) { return marker.getSources(); })
          .Case([&](GradientOp) { return op->getOperands().take_front(); })
          .Default(ValueRange(op->getOperands()));
  return llvm::filter_to_vector<6>(inputs, isFloatTensor);
}

SmallVector<Operation *> findAncestors(Value output, function_ref<bool(Operation *)> isRelevant) {
  llvm::SetVector<Operation *, SmallVector<Operation *>> found;
  auto reach = [&](Value value) {
    if (Operation *op = value.getDefiningOp(); op && isRelevant(op))
      found.insert(op);
  };
  if (isFloatTensor(output))
    reach(output);
  for (size_t next = 0; next < found.size(); ++next)
    llvm::for_each(getDifferentiableInputs(found[next]), reach);
  return found.takeVector();
}

static ReadOp findRead(Value value) {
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
  record(loss, VariableUse::Whole);
  for (Operation *op : findAncestors(loss, [](Operation *) { return true; })) {
    if (isa<WatchOp>(op))
      continue;
    auto gather = dyn_cast<GatherOp>(op);
    for (Value input : getDifferentiableInputs(op))
      record(input, gather && gather.getAxis() == 0 ? VariableUse::Rows : VariableUse::Whole);
  }
  return uses;
}

} // namespace ingot

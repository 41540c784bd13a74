#include "compiler/gradients/Activity.h"

using namespace mlir;

namespace ingot {

static DenseSet<StringAttr> getSymbols(ArrayAttr names) {
  DenseSet<StringAttr> symbols;
  for (auto name : names.getAsRange<FlatSymbolRefAttr>())
    symbols.insert(name.getAttr());
  return symbols;
}

/// Nothing before the first input can depend on one. Stopping there keeps a long chain of
/// gradients, each of the last step alone, linear.
static size_t findFirstPosition(GradientOp request, const OpOrder &order) {
  if (!request.getVariables().empty() || !request.getRowVariables().empty())
    return 0;
  size_t first = order.getPosition(request);
  for (Value input : request.getInputs())
    first = std::min(first, order.getPosition(input.getDefiningOp()));
  return first;
}

Activity::Activity(GradientOp request, const OpOrder &order)
    : rowVariables(getSymbols(request.getRowVariables())) {
  for (Operation *op = request; op->getBlock(); op = op->getParentOp())
    surrounding.insert(op->getBlock());

  size_t first = findFirstPosition(request, order);
  SmallVector<Dependence, 0> steps = findDependences(request.getOutput(), [&](Value value) {
    Operation *op = value.getDefiningOp();
    return op ? order.getPosition(op) >= first : getScope(value.getParentBlock()) != nullptr;
  });
  markActive(request, steps);
  for (const Dependence &step : steps)
    if (isActive(step.source))
      capture(step);
  collectOps(order);
}

void Activity::markActive(GradientOp request, ArrayRef<Dependence> steps) {
  DenseSet<Value> inputs(llvm::from_range, request.getInputs());
  DenseSet<StringAttr> variables = getSymbols(request.getVariables());
  variables.insert_range(rowVariables);
  auto markIfAsked = [&](Value value) {
    auto read = value.getDefiningOp<ReadOp>();
    if (read ? !variables.contains(read.getVariableAttr().getAttr()) : !inputs.contains(value))
      return;
    active.insert(value);
    if (read)
      reads.try_emplace(read.getVariableAttr().getAttr(), value);
  };

  markIfAsked(request.getOutput());
  DenseMap<Value, SmallVector<Value, 2>> dependents;
  for (const Dependence &step : steps) {
    markIfAsked(step.source);
    dependents[step.source].push_back(step.result);
  }
  for (size_t next = 0; next < active.size(); ++next)
    active.insert_range(dependents[active[next]]);
}

void Activity::capture(Dependence step) {
  // A variable lives outside every region, wherever it is read.
  Block *home = step.source.getDefiningOp<ReadOp>() ? nullptr : step.source.getParentBlock();
  Value holder = getHolder(step.source);
  for (Operation *op = step.user; op->getBlock() != home && getScope(op->getBlock());) {
    op = op->getParentOp();
    if (!captured[op].insert(holder))
      return;
  }
}

void Activity::collectOps(const OpOrder &order) {
  DenseSet<Operation *> seen;
  for (Value value : active)
    if (Operation *op = value.getDefiningOp(); op && !isa<ReadOp>(op) && seen.insert(op).second)
      ops[getScope(op->getBlock())].push_back(op);
  for (SmallVector<Operation *, 0> &list : llvm::make_second_range(ops))
    llvm::sort(list, [&](Operation *lhs, Operation *rhs) {
      return order.getPosition(lhs) < order.getPosition(rhs);
    });
}

Value Activity::getHolder(Value value) const {
  auto read = value.getDefiningOp<ReadOp>();
  return read ? reads.lookup_or(read.getVariableAttr().getAttr(), value) : value;
}

bool Activity::collectsRows(Value value) const {
  ReadOp read = findRead(value);
  return read && rowVariables.contains(read.getVariableAttr().getAttr());
}

ArrayRef<Operation *> Activity::getOps(Block *scope) const {
  auto found = ops.find(scope);
  return found == ops.end() ? ArrayRef<Operation *>() : found->second;
}

ArrayRef<Value> Activity::getCaptured(Operation *op) const {
  auto found = captured.find(op);
  return found == captured.end() ? ArrayRef<Value>() : found->second.getArrayRef();
}

} // namespace ingot

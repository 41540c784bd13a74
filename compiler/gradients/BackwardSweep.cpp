#include "compiler/gradients/BackwardSweep.h"

#include "compiler/gradients/Dependence.h"

using namespace mlir;

namespace ingot {

BackwardSweep::BackwardSweep(GradientOp request, TensorBuilder &builder)
    : request(request), builder(builder) {
  for (Value input : request.getInputs())
    inputs.try_emplace(input);
  for (ArrayAttr symbols : {request.getVariables(), request.getRowVariables()})
    for (auto symbol : symbols.getAsRange<FlatSymbolRefAttr>())
      variables.try_emplace(symbol.getAttr());
}

void BackwardSweep::markWanted(ArrayRef<Operation *> ops) {
  wanted.insert_range(request.getInputs());
  for (Operation *op : ops) {
    auto read = dyn_cast<ReadOp>(op);
    if (read ? variables.contains(read.getVariableAttr().getAttr())
             : llvm::any_of(getDifferentiableInputs(op), [&](Value x) { return wants(x); }))
      wanted.insert_range(op->getResults());
  }
}

LogicalResult BackwardSweep::run(ArrayRef<Operation *> ops) {
  markWanted(ops);
  if (Value output = request.getOutput(); wants(output))
    add(output, fullLike(forward(output), 1));
  for (Operation *op : llvm::reverse(ops)) {
    if (llvm::none_of(op->getResults(), [&](Value result) { return cotangents.contains(result); }))
      continue;
    builder.attributeTo(op);
    if (failed(visit(op)))
      return failure();
  }
  return success();
}

void BackwardSweep::add(Value value, Tensor term) {
  // Each term goes through windows by itself, so that their cotangent is never stored: the back end
  // makes one kernel of a `dot` and its `overlap_add`.
  if (auto view = value.getDefiningOp<WindowsOp>()) {
    (void)applyMovementRule(view, term, *this);
    return;
  }
  cotangents[value].add(reshape(term, getShape(value)));
}

Cotangent BackwardSweep::take(Value value) {
  Cotangent cotangent = std::move(cotangents[value]);
  cotangents.erase(value);
  return cotangent;
}

Tensor BackwardSweep::toDense(const Cotangent &cotangent, Value value) {
  return cotangent.toDense(builder, getShape(value), getElementTypeOrSelf(value));
}

void BackwardSweep::passThrough(WatchOp op) {
  Cotangent cotangent = take(op);
  if (auto asked = inputs.find(op); asked != inputs.end()) {
    asked->second.add(toDense(cotangent, op));
    cotangent = asked->second;
  }
  if (wants(op.getInput()))
    cotangents[op.getInput()].add(std::move(cotangent));
}

void BackwardSweep::applyCustomRule(CustomGradientOp op, Tensor dy) {
  Block &rule = op.getRule().front();
  IRMapping mapping;
  mapping.map(rule.getArgument(0), forward(op).getValue());
  mapping.map(rule.getArgument(1), dy.getValue());
  for (Operation &step : rule.without_terminator()) {
    // A size keeps the name that it has outside, so that equal sizes stay equal.
    if (auto dim = dyn_cast<DimOp>(step)) {
      Shape shape = getShape(mapping.lookupOrDefault(dim.getInput()));
      mapping.map(dim.getResult(), builder.materialize(shape[dim.getAxis()]));
    } else {
      builder.clone(step, mapping);
    }
  }
  for (auto [source, term] : llvm::zip_equal(op.getSources(), rule.getTerminator()->getOperands()))
    if (wants(source))
      add(source, builder.wrap(mapping.lookupOrDefault(term)));
}

LogicalResult BackwardSweep::refuse(Operation *op) {
  InFlightDiagnostic error = emitError(op->getLoc());
  if (auto marker = dyn_cast<NoGradientOp>(op))
    error << marker.getUserOp() << " has no gradient";
  else if (auto call = dyn_cast<ExternOp>(op))
    error << "'" << call.getRoutine() << "' has no gradient";
  else
    error << "this op has no gradient";
  error << "; pass its result through StopGradient to treat it as a constant";
  error.attachNote(request.getLoc()) << "the gradient is asked for here";
  return error;
}

LogicalResult BackwardSweep::visit(Operation *op) {
  if (auto watched = dyn_cast<WatchOp>(op)) {
    passThrough(watched);
    return success();
  }
  if (auto read = dyn_cast<ReadOp>(op)) {
    variables[read.getVariableAttr().getAttr()].add(take(read));
    return success();
  }
  if (op->getNumResults() != 1)
    return refuse(op);

  Tensor dy = toDense(take(op->getResult(0)), op->getResult(0));
  if (auto custom = dyn_cast<CustomGradientOp>(op)) {
    applyCustomRule(custom, dy);
    return success();
  }
  for (auto applyRule : {applyElementwiseRule, applyMovementRule, applyReductionRule})
    if (succeeded(applyRule(op, dy, *this)))
      return success();
  return refuse(op);
}

} // namespace ingot

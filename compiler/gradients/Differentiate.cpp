// The pass that expands each `ingot.gradient` with one backward sweep.

#include "compiler/gradients/BackwardSweep.h"
#include "compiler/gradients/Dependence.h"
#include "compiler/gradients/Passes.h"
#include "dialects/ingot/ControlFlow.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_DIFFERENTIATE
#include "compiler/gradients/Passes.h.inc"

namespace {

/// Goes through one function from start to end, and numbers its ops on the way, new ones too.
class Expander : public OpBuilder::Listener {
public:
  Expander(func::FuncOp function, const SymbolTable &symbols)
      : function(function), symbols(symbols),
        builder(function.getLoc(), function.getContext(), this) {}

  LogicalResult run();

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override { number(op); }
  void number(Operation *op) { positions[op] = nextPosition++; }

  void adopt(DimOp op);
  SmallVector<Operation *> findOpsToSweep(GradientOp op);
  void addVariableGradients(GradientOp op, BackwardSweep &sweep, SmallVectorImpl<Tensor> &results);
  LogicalResult expand(GradientOp op);

  func::FuncOp function;
  const SymbolTable &symbols;
  TensorBuilder builder;
  DenseMap<Operation *, size_t> positions;
  size_t nextPosition = 0;
};

struct DifferentiatePass : impl::DifferentiateBase<DifferentiatePass> {
  void runOnOperation() override;
};

} // namespace

LogicalResult Expander::run() {
  WalkResult result = function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    number(op);
    if (!isa<DimOp, GradientOp>(op))
      return WalkResult::advance();
    builder.setInsertionPoint(op);
    builder.attributeTo(op);
    if (auto dim = dyn_cast<DimOp>(op))
      adopt(dim);
    else if (failed(expand(cast<GradientOp>(op))))
      return WalkResult::interrupt();
    op->erase();
    return WalkResult::skip();
  });
  return failure(result.wasInterrupted());
}

/// Hands a size over to the builder, so that the rules call it what the forward ops do.
void Expander::adopt(DimOp op) {
  op.replaceAllUsesWith(builder.materialize(builder.getShape(op.getInput())[op.getAxis()]));
}

/// Nothing before the first input can depend on one. Stopping there keeps a long chain of
/// gradients, each of the last step alone, linear.
SmallVector<Operation *> Expander::findOpsToSweep(GradientOp op) {
  bool hasVariables = !op.getVariables().empty() || !op.getRowVariables().empty();
  size_t first = hasVariables ? 0 : nextPosition;
  for (Value input : op.getInputs())
    first = std::min(first, positions.lookup(input.getDefiningOp()));
  SmallVector<Operation *> ops = findAncestors(
      op.getOutput(), [&](Operation *ancestor) { return positions.lookup(ancestor) >= first; });
  llvm::sort(ops, [&](Operation *lhs, Operation *rhs) {
    return positions.lookup(lhs) < positions.lookup(rhs);
  });
  return ops;
}

static InFlightDiagnostic warnOfZeros(GradientOp op, const Twine &subject) {
  return emitWarning(op.getLoc())
         << "the gradient with respect to " << subject
         << " is zero, since no differentiable path leads from it to the output";
}

void Expander::addVariableGradients(GradientOp op, BackwardSweep &sweep,
                                    SmallVectorImpl<Tensor> &results) {
  for (auto [names, wantsRows] :
       {std::pair(op.getVariables(), false), std::pair(op.getRowVariables(), true)}) {
    for (auto name : names.getAsRange<FlatSymbolRefAttr>()) {
      auto variable = symbols.lookup<VariableOp>(name.getAttr());
      const Cotangent &cotangent = sweep.getVariableCotangent(name.getAttr());
      if (cotangent.isZero())
        warnOfZeros(op, "the variable '" + variable.getFullName() + "'");
      auto type = cast<RankedTensorType>(variable.getType());
      Shape shape = getDims(type.getShape());
      builder.setDevice(variable->getAttrOfType<StringAttr>(deviceAttrName));
      if (wantsRows) {
        Cotangent::Rows rows = cotangent.toRows(builder, shape, type.getElementType());
        results.append({rows.indices, rows.values});
      } else {
        results.push_back(cotangent.toDense(builder, shape, type.getElementType()));
      }
    }
  }
}

LogicalResult Expander::expand(GradientOp op) {
  BackwardSweep sweep(op, builder);
  if (failed(sweep.run(findOpsToSweep(op))))
    return failure();

  builder.attributeTo(op);
  SmallVector<Tensor> results;
  for (Value input : op.getInputs()) {
    const Cotangent &cotangent = sweep.getInputCotangent(input);
    if (cotangent.isZero())
      warnOfZeros(op, "one tensor").attachNote(input.getLoc()) << "that tensor is defined here";
    results.push_back(
        cotangent.toDense(builder, builder.getShape(input), getElementTypeOrSelf(input)));
  }
  addVariableGradients(op, sweep, results);
  for (auto [old, result] : llvm::zip_equal(op.getGradients(), results))
    old.replaceAllUsesWith(castTo(builder, result.getValue(), old.getType()));
  return success();
}

static void removeMarkers(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (isa<WatchOp, StopGradientOp, CustomGradientOp, NoGradientOp>(op)) {
      op->getResult(0).replaceAllUsesWith(op->getOperand(0));
      op->erase();
    }
  });
}

void DifferentiatePass::runOnOperation() {
  SymbolTable symbols(getOperation());
  for (auto function : getOperation().getOps<func::FuncOp>()) {
    if (failed(Expander(function, symbols).run()))
      return signalPassFailure();
    removeMarkers(function);
  }
}

} // namespace ingot

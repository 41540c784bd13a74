// The pass that expands each `ingot.gradient` with one backward sweep.

#include "compiler/gradients/BackwardSweep.h"
#include "compiler/gradients/Passes.h"
#include "compiler/gradients/Sizes.h"
#include "dialects/ingot/SourcePlace.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_DIFFERENTIATE
#include "compiler/gradients/Passes.h.inc"

namespace {

/// Goes through one function from start to end, and numbers its ops on the way, new ones too.
class Expander {
public:
  Expander(func::FuncOp function, const SymbolTable &symbols)
      : function(function), symbols(symbols),
        builder(function.getLoc(), function.getContext(), &order) {}

  LogicalResult run();

private:
  void adopt(DimOp op);
  void addVariableGradients(GradientOp op, BackwardSweep &sweep, SmallVectorImpl<Tensor> &results);
  LogicalResult expand(GradientOp op);

  func::FuncOp function;
  const SymbolTable &symbols;
  OpOrder order;
  TensorBuilder builder;
};

struct DifferentiatePass : impl::DifferentiateBase<DifferentiatePass> {
  void runOnOperation() override;
};

} // namespace

LogicalResult Expander::run() {
  WalkResult result = function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    order.putLast(op);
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

/// Hands a size over to the builder, and puts it where `getSize` looks, so that the rules call it
/// what the forward ops do.
void Expander::adopt(DimOp op) {
  Value size = builder.materialize(builder.getShape(op.getInput())[op.getAxis()]);
  auto dim = size.getDefiningOp<DimOp>();
  op.replaceAllUsesWith(dim ? settleSize(dim) : size);
}

static std::string describe(Value input) {
  std::string name = SourcePlace(input.getLoc()).node;
  return name.empty() ? "one tensor" : "'" + name + "'";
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
        Cotangent::CollectedRows rows = cotangent.toRows(builder, shape, type.getElementType());
        results.append({rows.indices, rows.values});
      } else {
        results.push_back(cotangent.toDense(builder, shape, type.getElementType()));
      }
    }
  }
}

LogicalResult Expander::expand(GradientOp op) {
  BackwardSweep sweep(op, order, builder);
  if (failed(sweep.run()))
    return failure();

  builder.attributeTo(op);
  SmallVector<Tensor> results;
  for (Value input : op.getInputs()) {
    const Cotangent &cotangent = sweep.getInputCotangent(input);
    if (cotangent.isZero())
      warnOfZeros(op, describe(input)).attachNote(input.getLoc()) << "that tensor is defined here";
    results.push_back(
        cotangent.toDense(builder, builder.getShape(input), getElementTypeOrSelf(input)));
  }
  addVariableGradients(op, sweep, results);
  for (auto [old, result] : llvm::zip_equal(op.getGradients(), results))
    old.replaceAllUsesWith(castTo(builder, result.getValue(), old.getType()));

  if (!sweep.getMirrors().empty()) {
    passResiduals(sweep.getMirrors(), order);
    builder.forgetValues();
  }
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

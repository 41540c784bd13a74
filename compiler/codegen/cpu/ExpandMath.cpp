// `f32` functions that MLIR has a good polynomial for become one, on whole vectors. The others call
// libm for each lane: MLIR's sine and cosine lose all accuracy on large and on tiny inputs, and it
// has nothing for `f64`.

#include "compiler/codegen/Passes.h"
#include "compiler/codegen/body/MathCalls.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_EXPANDMATH
#include "compiler/codegen/Passes.h.inc"

static bool hasPolynomial(Operation *op) {
  return isa<math::ExpOp, math::ExpM1Op, math::LogOp, math::Log1pOp, math::TanhOp, math::ErfOp>(op);
}

namespace {

struct ExpandMathPass : impl::ExpandMathBase<ExpandMathPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SmallVector<Operation *> approximated;
    getOperation().walk([&](Operation *op) {
      if (hasPolynomial(op) && getElementTypeOrSelf(op->getResult(0)).isF32())
        approximated.push_back(op);
      else if (isTranscendental(op))
        replaceWithMathCalls(op, symbols);
    });

    RewritePatternSet patterns(&getContext());
    populateMathPolynomialApproximationPatterns(patterns, [](StringRef) { return true; });
    auto config = GreedyRewriteConfig()
                      .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
                      .enableFolding(false)
                      .enableConstantCSE(false);
    if (failed(applyOpPatternsGreedily(approximated, std::move(patterns), config)))
      signalPassFailure();
  }
};

} // namespace
} // namespace ingot

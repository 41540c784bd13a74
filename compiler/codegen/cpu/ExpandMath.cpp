// `f32` functions that MLIR has a good polynomial for become one, on whole vectors. The others call
// libm for each lane: MLIR's sine and cosine lose all accuracy on large and on tiny inputs, and it
// has nothing for `f64`.

#include "compiler/codegen/Passes.h"
#include "compiler/codegen/body/CodeBuilder.h"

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

static bool isTranscendental(Operation *op) {
  return hasPolynomial(op) || isa<math::SinOp, math::CosOp, math::PowFOp, math::Atan2Op>(op);
}

static void replaceWithCalls(Operation *op, SymbolTable &symbols) {
  Value result = op->getResult(0);
  Type type = getElementTypeOrSelf(result);
  std::string name = isa<math::PowFOp>(op) ? "pow" : op->getName().stripDialect().str();
  if (type.isF32())
    name += "f";

  auto function = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!function) {
    OpBuilder detached(op->getContext());
    auto signature =
        LLVM::LLVMFunctionType::get(type, SmallVector<Type>(op->getNumOperands(), type));
    function = LLVM::LLVMFuncOp::create(detached, op->getLoc(), name, signature);
    symbols.insert(function);
  }
  CodeBuilder b(op->getLoc(), op);
  result.replaceAllUsesWith(b.fromLanes(countLanes(result), [&](int64_t lane) {
    auto inputs =
        llvm::map_to_vector(op->getOperands(), [&](Value x) { return b.getLane(x, lane); });
    return LLVM::CallOp::create(b, function, inputs).getResult();
  }));
  op->erase();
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
        replaceWithCalls(op, symbols);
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

// Spares a function without loops the passes for them, and the cleanups between those.

#include "compiler/simplify/loops/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace ingot {

namespace {

struct ForLoopsPass : PassWrapper<ForLoopsPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ForLoopsPass)

  void getDependentDialects(DialectRegistry &registry) const override {
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (!getOperation().walk([](WhileOp) { return WalkResult::interrupt(); }).wasInterrupted())
      return markAllAnalysesPreserved();
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }

  OpPassManager passes{func::FuncOp::getOperationName()};
};

} // namespace

std::unique_ptr<Pass> createForLoops(function_ref<void(OpPassManager &)> addPasses) {
  auto pass = std::make_unique<ForLoopsPass>();
  addPasses(pass->passes);
  return pass;
}

} // namespace ingot

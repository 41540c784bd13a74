#include "compiler/simplify/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace ingot {

void addSimplifyPasses(OpPassManager &moduleManager) {
  OpPassManager &manager = moduleManager.nest<func::FuncOp>();
  manager.addPass(createForwardState());
  manager.addPass(createFold());
  // What follows counts users.
  manager.addPass(createRemoveDeadCode());
  manager.addPass(createPrepareFusion());
  manager.addPass(createFold());
  manager.addPass(createRemoveDeadCode());
}

} // namespace ingot

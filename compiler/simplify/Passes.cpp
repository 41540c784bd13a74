#include "compiler/simplify/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace ingot {

static void addCleanup(OpPassManager &manager) {
  manager.addPass(createFold());
  manager.addPass(createRemoveDeadCode());
}

void addSimplifyPasses(OpPassManager &moduleManager) {
  OpPassManager &manager = moduleManager.nest<func::FuncOp>();
  manager.addPass(createForwardState());
  addCleanup(manager);

  manager.addPass(createForwardLists());
  manager.addPass(createBypassRegions());
  manager.addPass(createFlattenBranches());
  addCleanup(manager);

  // This counts users, and leaves less for hoisting to store.
  manager.addPass(createPrepareFusion());
  addCleanup(manager);

  manager.addPass(createCheckVariablesEarly());
  manager.addPass(createHoistInvariants());
  addCleanup(manager);
}

} // namespace ingot

#include "compiler/simplify/Passes.h"

#include "compiler/simplify/loops/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace ingot {

static void addCleanup(OpPassManager &manager) {
  manager.addPass(createFold());
  manager.addPass(createRemoveDeadCode());
}

/// The lists of a gradient's loop show their sizes only once the tapes that it reads are gone.
static void addListPasses(OpPassManager &manager) {
  for (int pass = 0; pass < 2; ++pass) {
    manager.addPass(createCountRounds());
    addCleanup(manager);
    manager.addPass(createStackTapes());
    manager.addPass(createFold());
    manager.addPass(createBypassRegions());
    addCleanup(manager);
  }
}

static void addProductPasses(OpPassManager &manager) {
  manager.addPass(createMoveProducts());
  manager.addPass(createBypassRegions());
  addCleanup(manager);
}

void addSimplifyPasses(OpPassManager &moduleManager) {
  OpPassManager &manager = moduleManager.nest<func::FuncOp>();
  manager.addPass(createForwardState());
  addCleanup(manager);

  manager.addPass(createForwardLists());
  manager.addPass(createBypassRegions());
  manager.addPass(createFlattenBranches());
  addCleanup(manager);
  manager.addPass(createForLoops(addListPasses));

  // This counts users, and leaves less for hoisting to store.
  manager.addPass(createPrepareFusion());
  addCleanup(manager);
  manager.addPass(createFoldWeights());
  manager.addPass(createRemoveDeadCode());

  // Hoisting may put a loop into a branch, which sums should have left by then. But it also brings
  // out the weights that other products need.
  manager.addPass(createForLoops(addProductPasses));
  manager.addPass(createCheckVariablesEarly());
  manager.addPass(createHoistInvariants());
  addCleanup(manager);
  manager.addPass(createForLoops(addProductPasses));
}

} // namespace ingot

// The passes that treat all rounds of a loop at once. Passes.td describes them.
#pragma once

#include "dialects/ingot/IngotOps.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/simplify/loops/Passes.h.inc"

/// Runs the passes that `addPasses` adds only on a function that has a loop.
std::unique_ptr<mlir::Pass>
createForLoops(llvm::function_ref<void(mlir::OpPassManager &)> addPasses);

} // namespace ingot

// Simplification, between differentiation and scheduling. Passes.td describes the passes.
#pragma once

#include "dialects/ingot/IngotOps.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/simplify/Passes.h.inc"

/// Adds the whole stage.
void addSimplifyPasses(mlir::OpPassManager &moduleManager);

} // namespace ingot

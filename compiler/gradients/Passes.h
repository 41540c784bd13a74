// Differentiation. Passes.td describes the pass.
#pragma once

#include "dialects/ingot/IngotOps.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/gradients/Passes.h.inc"

} // namespace ingot

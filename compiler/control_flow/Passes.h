// The control-flow pass. Passes.td describes it.
#pragma once

#include "compiler/control_flow/FlowOps.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/control_flow/Passes.h.inc"

} // namespace ingot

// From a plan to the LLVM dialect. Passes.td describes the passes.
#pragma once

#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/codegen/Passes.h.inc"

/// On an external global: the dense elements that the linker must put there.
inline constexpr llvm::StringLiteral constantDataAttrName = "plan.data";

} // namespace ingot

// The further passes that plan a library for a GPU. Passes.td describes them.
#pragma once

#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/schedule/gpu/Passes.h.inc"

} // namespace ingot

// Chains a stencil to the kernel that computes its input, though their rows overlap.
#pragma once

#include "mlir/IR/Block.h"

namespace ingot {

/// For a CPU. The chains have the attribute that dialects/plan/Bands.h describes.
void formBands(mlir::Block &block);

} // namespace ingot

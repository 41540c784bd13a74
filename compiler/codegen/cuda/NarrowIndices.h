// A GPU has no 64-bit integer unit, so it pays to compute positions in 32 bits where they fit.
#pragma once

#include "mlir/IR/Operation.h"

namespace ingot {

/// Narrows the arithmetic and the loops of a kernel whose values are known to fit. Ranges follow
/// from constants and from the numbers of threads and blocks. Arguments and loads can be anything.
void narrowIndices(mlir::Operation *kernel);

} // namespace ingot

// What the program itself says about where an op runs.
#pragma once

#include "dialects/ingot/IngotOps.h"

namespace ingot {

/// False for an op or a variable that is placed on a CPU, and within a dataset's function.
bool mayRunOnGpu(mlir::Operation *op);

/// Whether the runtime calls `function` on the elements of a dataset, which are the host's.
bool isDatasetFunction(mlir::func::FuncOp function);

} // namespace ingot

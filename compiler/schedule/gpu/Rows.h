// Tells whether kernels that depend on each other can be cut into rows that do not.
#pragma once

#include "dialects/plan/PlanOps.h"

namespace ingot {

/// The number of rows in which `steps`, kernels and guards, can run as a `plan.chain`: one if they
/// are small, or as many as a reduction among them has results. Nothing if a chain would be wrong
/// or would leave most of the GPU idle.
std::optional<Dim> chooseRows(llvm::ArrayRef<mlir::Operation *> steps);

} // namespace ingot

// Chooses the rows of a chain for a GPU.
#pragma once

#include "dialects/plan/PlanOps.h"

namespace ingot {

/// The number of rows in which `steps`, kernels and guards, can run as a `plan.chain`: one if they
/// are small, or as many as a reduction among them has results. Nothing if a chain would be wrong
/// or would leave most of the GPU idle.
std::optional<Dim> chooseRows(llvm::ArrayRef<mlir::Operation *> steps);

} // namespace ingot

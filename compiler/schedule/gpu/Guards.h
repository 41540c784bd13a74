// Keeps the host from waiting for the GPU only to learn that a check has passed.
#pragma once

#include "compiler/schedule/gpu/Sides.h"

namespace ingot {

/// Makes a `plan.guard` of each check whose condition comes from the GPU, where the error record
/// can hold its message. Any other check with values from the GPU moves into a branch, so that only
/// a call that fails has to fetch them.
///
/// `sides` does not know the tensors that this adds.
void formGuards(mlir::func::FuncOp entry, const Sides &sides);

} // namespace ingot

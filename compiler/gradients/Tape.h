// Makes a forward loop or branch hand out values from its inside. It is extended and never run
// twice, since it may have effects.
#pragma once

#include "compiler/gradients/OpOrder.h"
#include "dialects/ingot/ControlFlow.h"

namespace ingot {

/// Replaces the op of `block` with one that has a further result for each of `values`, and returns
/// those. A loop gives a tape: a list with a slot for each round. A branch gives the value itself,
/// which is undefined if its other side ran.
Values save(mlir::Block *block, mlir::ValueRange values, OpOrder &order);

/// What was saved, in its own `type`. `round` is null for a branch; `sizes` are those of a tensor.
mlir::Value restore(TensorBuilder &b, mlir::Value saved, mlir::Value round, mlir::Type type,
                    mlir::ValueRange sizes);

} // namespace ingot

// Gives each run-time size of the forward computation one name, also where the backward one cannot
// see it yet: an `ingot.dim` stands right behind the definition of its tensor, and is found there.
#pragma once

#include "dialects/ingot/ControlFlow.h"

namespace ingot {

/// The run-time sizes of a tensor; none for any other value.
Values getSizes(mlir::Value value);

/// The size along an axis that the type leaves open.
mlir::Value getSize(mlir::Value tensor, int64_t axis);

/// Moves `op` to where `getSize` looks, and returns the name that this then gives its size.
mlir::Value settleSize(DimOp op);

/// Behind the definition of `value` and the `ingot.dim` ops that follow it.
mlir::Block::iterator getPointBehind(mlir::Value value);

} // namespace ingot

// What the `ingot` dialect's ops fold to.
#pragma once

#include "mlir/IR/OpDefinition.h"

namespace ingot {

/// A constant or an existing value, of the same type, that can replace the one result of `op`; or
/// null. `operands` has the value of each constant operand, and null for the others.
mlir::OpFoldResult foldOp(mlir::Operation *op, llvm::ArrayRef<mlir::Attribute> operands);

} // namespace ingot

// Which values a gradient can reach. It works on IR that is still being built.
#pragma once

#include "dialects/ingot/IngotOps.h"

namespace ingot {

/// The operands to which `op` hands a gradient on, or would if it had a rule.
llvm::SmallVector<mlir::Value> getDifferentiableInputs(mlir::Operation *op);

/// The ops on the differentiable paths to `output`, not looking behind one that `isRelevant`
/// refuses.
llvm::SmallVector<mlir::Operation *>
findAncestors(mlir::Value output, llvm::function_ref<bool(mlir::Operation *)> isRelevant);

/// `Rows` if a variable is only gathered from, on axis 0.
enum class VariableUse { Rows, Whole };

/// The variables that the gradient of `loss` reaches, by symbol.
llvm::DenseMap<mlir::StringAttr, VariableUse> findVariableUses(mlir::Value loss);

} // namespace ingot

// Which values a gradient can reach. It works on IR that is still being built.
#pragma once

#include "dialects/ingot/IngotOps.h"

namespace ingot {

/// A gradient goes from `result` to `source`, or would if there were a rule. `user` has `source` as
/// an operand: it is the op of `result`, or one that ends a region of that op.
struct Dependence {
  mlir::Value result;
  mlir::Value source;
  mlir::Operation *user;
};

/// Every step of the differentiable paths to `output`, not looking behind a value that `isFollowed`
/// refuses.
llvm::SmallVector<Dependence, 0> findDependences(mlir::Value output,
                                                 llvm::function_ref<bool(mlir::Value)> isFollowed);

/// The read that gives `value`, if only `watch` lies between them.
ReadOp findRead(mlir::Value value);

/// `Rows` if a variable is only gathered from, on axis 0.
enum class VariableUse { Rows, Whole };

/// The variables that the gradient of `loss` reaches, by symbol. What a loop carries in is a
/// constant for as long as its body has no terminator.
llvm::DenseMap<mlir::StringAttr, VariableUse> findVariableUses(mlir::Value loss);

} // namespace ingot

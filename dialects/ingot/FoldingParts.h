// The parts that `foldOp` is made of. An element of any type is held as its bits.
#pragma once

#include "dialects/ingot/IngotOps.h"

#include <optional>

namespace ingot::folding {

/// One element of the result of an elementwise op, unless the op is not exactly rounded.
std::optional<llvm::APInt> evaluateElement(mlir::Operation *op, llvm::ArrayRef<llvm::APInt> inputs);

llvm::APInt combineElements(Combiner combiner, mlir::Type type, const llvm::APInt &lhs,
                            const llvm::APInt &rhs);

/// The result of an op whose inputs are all constants, if that is small and exact; or null.
mlir::Attribute evaluateTensor(mlir::Operation *op, llvm::ArrayRef<mlir::Attribute> operands);

/// An existing value that equals the result of `op`; or null.
mlir::Value findEqualValue(mlir::Operation *op);

inline bool isUnsigned(mlir::Type type) { return type.isUnsignedInteger() || type.isInteger(1); }

} // namespace ingot::folding

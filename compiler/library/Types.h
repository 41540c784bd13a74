// Between the format's element types and arrays, and MLIR's.
#pragma once

#include "compiler/data/Array.h"
#include "dialects/ingot/TensorBuilder.h"

namespace ingot {

mlir::Type toMlirType(ElementType type, mlir::MLIRContext *context);
ElementType toElementType(mlir::Type type);

/// Negative sizes become run-time ones.
mlir::RankedTensorType toTensorType(ElementType type, llvm::ArrayRef<int64_t> shape,
                                    mlir::MLIRContext *context);

mlir::DenseElementsAttr toAttribute(ArrayView array, mlir::MLIRContext *context);

// For messages: "float32", "[?, 3]" and "float32 [?, 3]".
llvm::StringRef nameOf(mlir::Type elementType);
std::string formatShape(const Shape &shape);
std::string formatType(mlir::RankedTensorType type);

} // namespace ingot
